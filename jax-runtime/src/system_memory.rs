//! Whether the machine could hold an allocation at all.
//!
//! An allocator that overcommits, such as mimalloc, grants almost any size, and Linux then kills the
//! process that fills it. So a request that can only end that way is refused first.

/// Smaller requests are not worth a system call.
const SMALLEST_CHECKED: usize = 256 << 20;

pub(crate) fn could_hold(bytes: usize) -> bool {
    bytes < SMALLEST_CHECKED || bytes as u128 <= with_swap()
}

#[cfg(target_os = "linux")]
fn with_swap() -> u128 {
    let system = rustix::system::sysinfo();
    (u128::from(system.totalram) + u128::from(system.totalswap)) * u128::from(system.mem_unit)
}

#[cfg(not(target_os = "linux"))]
fn with_swap() -> u128 {
    u128::MAX
}
