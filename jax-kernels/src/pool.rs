//! The one thread pool, for fork and join.
//!
//! A call deals its tasks out as one consecutive share for each thread, so a task tends to meet the
//! same caches on every call. A thread that finishes its share steals from the far end of the
//! others. The caller does so too, which is why it never waits for a worker to wake. Workers spin
//! for a moment after a job and then park. Only starting the workers allocates.

use std::any::Any;
use std::cell::Cell;
use std::panic::{self, AssertUnwindSafe};
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release, SeqCst};
use std::sync::atomic::{AtomicBool, AtomicPtr, AtomicU64, AtomicUsize, fence};
use std::sync::{Arc, Mutex, PoisonError};
use std::thread::{self, LocalKey, Thread};
use std::time::{Duration, Instant};

/// The most threads that the pool will use.
const MAX_THREADS: usize = 1024;

/// How long a worker stays awake without work: long enough to span a program's serial steps.
const AWAKE: Duration = Duration::from_micros(500);

/// The number of threads, or 0 until it is first needed.
static THREADS: AtomicUsize = AtomicUsize::new(0);
/// Locked by the call that is using the workers. No job ever waits for it.
static CREW: Mutex<Option<Crew>> = Mutex::new(None);

thread_local! {
    static SERIAL: Cell<bool> = const { Cell::new(false) };
    static PLANS_FOR_ONE: Cell<bool> = const { Cell::new(false) };
}

/// The number of threads that share a job, the caller included.
///
/// Until [`set_threads`] is called it is `JAX_NUM_THREADS`, or else the available parallelism.
pub fn threads() -> usize {
    if PLANS_FOR_ONE.get() {
        return 1;
    }
    if THREADS.load(Relaxed) == 0 {
        // A concurrent `set_threads` wins over the default.
        let _ = THREADS.compare_exchange(0, default_threads(), Relaxed, Relaxed);
    }
    THREADS.load(Relaxed)
}

/// Sets the number of threads, the caller included, to between 1 and 1,024. With 1, no
/// thread is started. Workers that are there end, after the job that they are on, so a task must
/// not call this.
pub fn set_threads(threads: usize) {
    let threads = threads.clamp(1, MAX_THREADS);
    let mut crew = CREW.lock().unwrap_or_else(PoisonError::into_inner);
    THREADS.store(threads, Relaxed);
    crew.take_if(|crew| crew.seats.len() != threads);
}

#[cold]
fn default_threads() -> usize {
    std::env::var("JAX_NUM_THREADS")
        .ok()
        .and_then(|text| text.trim().parse().ok())
        .unwrap_or_else(|| thread::available_parallelism().map_or(1, usize::from))
        .clamp(1, MAX_THREADS)
}

/// Calls `body`, and keeps every job that it starts on this thread, with no lock or system call.
pub fn serially<R>(body: impl FnOnce() -> R) -> R {
    with_flag(&SERIAL, body)
}

/// Calls `body`, whose plans are for one thread: they are to run inside a task, or [`serially`].
pub fn planning_for_one<R>(body: impl FnOnce() -> R) -> R {
    with_flag(&PLANS_FOR_ONE, body)
}

fn with_flag<R>(flag: &'static LocalKey<Cell<bool>>, body: impl FnOnce() -> R) -> R {
    struct Restore(&'static LocalKey<Cell<bool>>, bool);
    impl Drop for Restore {
        fn drop(&mut self) {
            self.0.set(self.1);
        }
    }
    let _restore = Restore(flag, flag.replace(true));
    body()
}

/// Calls `task` once with each number in `0..tasks`, and returns when all the calls have.
///
/// While the pool is busy, with an enclosing job or another thread's, the caller runs them all.
///
/// # Panics
/// If a task does. Some of the other tasks may not have run.
#[inline]
pub fn run(tasks: usize, task: &(dyn Fn(usize) + Sync)) {
    run_on(MAX_THREADS, tasks, &|index, _| task(index));
}

/// Like [`run`], on at most `threads` threads, for tasks that need scratch memory.
///
/// The second argument of `task` numbers the thread. It is below `threads`, and no two tasks of
/// this job have the same one at once, so it can pick one of `threads` scratch buffers.
#[inline]
pub fn run_on(threads: usize, tasks: usize, task: &(dyn Fn(usize, usize) + Sync)) {
    if threads.min(tasks) <= 1 || !try_share(threads, tasks, task) {
        (0..tasks).for_each(|index| task(index, 0));
    }
}

/// Runs a job with the workers, unless they are not to be had.
fn try_share(limit: usize, tasks: usize, task: &(dyn Fn(usize, usize) + Sync)) -> bool {
    if SERIAL.get() || u32::try_from(tasks).is_err() {
        return false;
    }
    let Some(mut guard) = (threads() > 1).then(|| CREW.try_lock().ok()).flatten() else {
        return false;
    };
    // The number cannot change while the lock is held.
    let threads = threads();
    let crew = guard.get_or_insert_with(|| Crew::start(threads));
    let job = Job {
        task,
        threads: threads.min(limit).min(tasks),
        unfinished: AtomicUsize::new(tasks),
        panic: Mutex::new(None),
    };
    serially(|| crew.complete(&job, tasks));
    drop(guard);
    match job.panic.into_inner() {
        Ok(Some(payload)) => panic::resume_unwind(payload),
        _ => true,
    }
}

/// Lives on the stack of the caller, who waits until only its own tasks are left in `unfinished`.
struct Job<'a> {
    task: &'a (dyn Fn(usize, usize) + Sync),
    threads: usize,
    unfinished: AtomicUsize,
    panic: Mutex<Option<Box<dyn Any + Send>>>,
}

impl Job<'_> {
    /// Runs the task `first`, the rest of this thread's share and then what it can steal. Returns
    /// the number of tasks that it ran.
    fn work(&self, seats: &[Seat], thread: usize, first: Option<usize>) -> usize {
        let own = std::iter::from_fn(|| seats[thread].claim(End::Front));
        let stolen = (thread + 1..self.threads)
            .chain(0..thread)
            .flat_map(|other| std::iter::from_fn(move || seats[other].claim(End::Back)));
        let mut finished = 0;
        for index in first.into_iter().chain(own).chain(stolen) {
            let call = AssertUnwindSafe(|| (self.task)(index, thread));
            if let Err(payload) = panic::catch_unwind(call) {
                let mut first = self.panic.lock().unwrap_or_else(PoisonError::into_inner);
                first.get_or_insert(payload);
            }
            finished += 1;
        }
        finished
    }
}

#[derive(Clone, Copy)]
enum End {
    Front,
    Back,
}

/// What one thread watches, on cache lines of its own.
#[derive(Default)]
#[repr(align(128))]
struct Seat {
    /// The unclaimed tasks: the first in the low half, and one past the last in the high half.
    share: AtomicU64,
    /// Points to a live job for whoever has claimed a task and not yet reported it finished.
    job: AtomicPtr<Job<'static>>,
    parked: AtomicBool,
    dismissed: AtomicBool,
}

impl Seat {
    fn claim(&self, from: End) -> Option<usize> {
        let bounds = |share: u64| (share as u32 as usize, (share >> 32) as usize);
        let shrink = |share| {
            let (start, end) = bounds(share);
            (start < end).then(|| match from {
                End::Front => share + 1,
                End::Back => share - (1 << 32),
            })
        };
        let (start, end) = bounds(self.share.try_update(Acquire, Relaxed, shrink).ok()?);
        Some(match from {
            End::Front => start,
            End::Back => end - 1,
        })
    }

    /// Waits for the first task of a new share, or for dismissal.
    fn next_task(&self) -> Option<usize> {
        let mut idle_since = None;
        while !self.dismissed.load(Relaxed) {
            if let Some(index) = spin(|| self.claim(End::Front)) {
                return Some(index);
            }
            if idle_since.get_or_insert_with(Instant::now).elapsed() < AWAKE {
                thread::yield_now();
                continue;
            }
            // With the fence in `Crew::complete`: we see the share, or the caller sees the flag.
            self.parked.store(true, Relaxed);
            fence(SeqCst);
            if let Some(index) = self.claim(End::Front) {
                self.parked.store(false, Relaxed);
                return Some(index);
            }
            thread::park();
            idle_since = None;
        }
        None
    }
}

/// Polls for some microseconds.
fn spin<T>(poll: impl Fn() -> Option<T>) -> Option<T> {
    (0..512).find_map(|_| {
        poll().or_else(|| {
            std::hint::spin_loop();
            None
        })
    })
}

/// The workers. Seat 0 is the caller's.
struct Crew {
    seats: Arc<[Seat]>,
    workers: Vec<Thread>,
}

impl Crew {
    #[cold]
    fn start(threads: usize) -> Self {
        let seats: Arc<[Seat]> = (0..threads).map(|_| Seat::default()).collect();
        // If the system refuses a thread, the others steal that seat's share.
        let workers = (1..threads)
            .map_while(|thread| {
                let seats = Arc::clone(&seats);
                let builder = thread::Builder::new().name(format!("jax-worker-{thread}"));
                let handle = builder.spawn(move || serially(|| serve(&seats, thread)));
                Some(handle.ok()?.thread().clone())
            })
            .collect();
        Self { seats, workers }
    }

    fn complete(&self, job: &Job, tasks: usize) {
        let seats = &self.seats[..job.threads];
        let boundary = |thread: usize| (thread as u64 * tasks as u64).div_ceil(seats.len() as u64);
        for (thread, seat) in seats.iter().enumerate() {
            let share = boundary(thread) | boundary(thread + 1) << 32;
            let job = std::ptr::from_ref(job).cast_mut().cast();
            seat.job.store(job, Relaxed);
            seat.share.store(share, Release);
        }
        fence(SeqCst);
        for (seat, worker) in seats[1..].iter().zip(&self.workers) {
            if seat.parked.load(Relaxed) && seat.parked.swap(false, Relaxed) {
                worker.unpark();
            }
        }
        let own = job.work(seats, 0, None);
        while spin(|| (job.unfinished.load(Acquire) == own).then_some(())).is_none() {
            thread::yield_now();
        }
    }
}

impl Drop for Crew {
    fn drop(&mut self) {
        for (seat, worker) in self.seats[1..].iter().zip(&self.workers) {
            seat.dismissed.store(true, Relaxed);
            worker.unpark();
        }
    }
}

fn serve(seats: &[Seat], thread: usize) {
    let seat = &seats[thread];
    while let Some(first) = seat.next_task() {
        // SAFETY: the claim acquired this pointer, and the job's caller does not return before the
        // claimed task is subtracted below, which is the last use of `job`.
        let job = unsafe { &*seat.job.load(Relaxed) };
        let finished = job.work(seats, thread, Some(first));
        job.unfinished.fetch_sub(finished, Release);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn assert_each_runs_once(tasks: usize) {
        let counts: Vec<_> = (0..tasks).map(|_| AtomicUsize::new(0)).collect();
        run(tasks, &|index| _ = counts[index].fetch_add(1, Relaxed));
        assert!(counts.iter().all(|count| count.load(Relaxed) == 1));
    }

    #[test]
    fn every_task_runs_once_while_the_thread_count_changes() {
        let before = threads();
        for threads in [1, 5, 3, before] {
            set_threads(threads);
            (0..200).for_each(assert_each_runs_once);
        }
    }

    #[test]
    fn calls_nest_and_come_from_many_threads() {
        thread::scope(|scope| {
            for _ in 0..4 {
                scope.spawn(|| (0..100).for_each(|_| run(7, &assert_each_runs_once)));
            }
        });
    }

    #[test]
    fn a_panic_reaches_the_caller_and_the_pool_survives() {
        for failing in [0, 7] {
            let outcome = panic::catch_unwind(|| run(8, &|index| assert!(index != failing, "no")));
            assert_eq!(outcome.unwrap_err().downcast_ref(), Some(&"no"));
            assert_each_runs_once(8);
        }
    }

    #[test]
    fn tasks_never_share_a_thread_number() {
        let scratch = [Mutex::new(()), Mutex::new(())];
        run_on(2, 500, &|_, thread| {
            let _held = scratch[thread].try_lock().unwrap();
            thread::yield_now();
        });
    }

    #[test]
    fn a_serial_scope_stays_on_its_thread() {
        let caller = thread::current().id();
        serially(|| run(1000, &|_| assert_eq!(thread::current().id(), caller)));
    }
}
