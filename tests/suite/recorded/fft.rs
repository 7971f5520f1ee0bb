//! `fft`.

use jax::fft::{Norm, Options};
use jax::prelude::*;

fn options<'a>(lengths: &'a [usize], axes: &'a [isize], norm: Norm) -> Options<'a> {
    Options { lengths, axes, norm }
}

family! {
    (w, z) "jnp.fft.fft(w), jnp.fft.ifft(z)" => (fft::fft(w), fft::ifft(z));
    (i, half) "jnp.fft.fft(i), jnp.fft.fft(half)" => (fft::fft(i), fft::fft(half)), no_gradient;
    (double_z) "jnp.fft.fft(double_z, 5, 0, 'ortho')" => fft::fft_with(double_z, options(&[5], &[0], Norm::Ortho));
    (w) "jnp.fft.ifft(w, 4, norm='forward')" => fft::ifft_with(w, options(&[4], &[], Norm::Forward));
    (z) "jnp.fft.fft2(z), jnp.fft.ifft2(z)" => (fft::fft2(z), fft::ifft2(z));
    (cube) "jnp.fft.fft2(cube, (3, 2), (2, 0), 'forward')" => fft::fft2_with(cube, options(&[3, 2], &[2, 0], Norm::Forward));
    (z) "jnp.fft.ifft2(z, norm='ortho')" => fft::ifft2_with(z, options(&[], &[], Norm::Ortho));
    (cube) "jnp.fft.fftn(cube), jnp.fft.ifftn(cube)" => (fft::fftn(cube), fft::ifftn(cube)), tolerance(1e-5);
    (cube) "jnp.fft.fftn(cube, axes=(1,))" => fft::fftn_with(cube, options(&[], &[1], Norm::Backward));
    (cube) "jnp.fft.ifftn(cube, (2, 5), (-2, -1))" => fft::ifftn_with(cube, options(&[2, 5], &[], Norm::Backward));
    (w, cube, v) "jnp.fft.rfft(w), jnp.fft.rfft(cube), jnp.fft.rfft(v[:1])" => (fft::rfft(w), fft::rfft(cube), fft::rfft(v.get(..1)));
    (double) "jnp.fft.rfft(double, 6, 0, 'forward')" => fft::rfft_with(double, options(&[6], &[0], Norm::Forward));
    (z, v) "jnp.fft.irfft(z), jnp.fft.irfft(v)" => (fft::irfft(z), fft::irfft(v));
    (double_z) "[jnp.fft.irfft(double_z, n, norm='ortho') for n in (1, 2, 5, 8)]" => [1, 2, 5, 8].map(|n| fft::irfft_with(double_z, options(&[n], &[], Norm::Ortho)));
    (cube, z) "jnp.fft.rfft2(cube), jnp.fft.irfft2(z)" => (fft::rfft2(cube), fft::irfft2(z)), tolerance(1e-5);
    (a) "jnp.fft.rfft2(a, axes=(1, 0))" => fft::rfft2_with(a, options(&[], &[1, 0], Norm::Backward));
    (z) "jnp.fft.irfft2(z, (3, 5), norm='forward')" => fft::irfft2_with(z, options(&[3, 5], &[], Norm::Forward)), tolerance(1e-5);
    (cube) "jnp.fft.rfftn(cube), jnp.fft.irfftn(cube)" => (fft::rfftn(cube), fft::irfftn(cube)), tolerance(1e-5);
    (cube) "jnp.fft.rfftn(cube, (4, 3), (2, 0), 'ortho')" => fft::rfftn_with(cube, options(&[4, 3], &[2, 0], Norm::Ortho));
    (z) "jnp.fft.irfftn(z, axes=(1, 0))" => fft::irfftn_with(z, options(&[], &[1, 0], Norm::Backward));
    (z, w) "jnp.fft.hfft(z), jnp.fft.ihfft(w)" => (fft::hfft(z), fft::ihfft(w));
    (z) "jnp.asarray([np.sqrt(5) ** -1, 5.0 ** -1], 'float32') * jnp.fft.hfft(z, 5)[..., None]" => jnp::stack([Norm::Ortho, Norm::Forward].map(|norm| fft::hfft_with(z, options(&[5], &[], norm))), -1);
    (a) "jnp.fft.ihfft(a, 4, 0)" => fft::ihfft_with(a, options(&[4], &[0], Norm::Backward));
    (empty) "jnp.fft.fft(empty), jnp.fft.rfft(empty)" => (fft::fft(empty), fft::rfft(empty));
    (s) "jnp.fft.fftfreq(5, s), jnp.fft.fftfreq(4, 0.1)" => (fft::fftfreq(5, s), fft::fftfreq(4, 0.1));
    (s) "jnp.fft.rfftfreq(5, s), jnp.fft.rfftfreq(4, 2)" => (fft::rfftfreq(5, s), fft::rfftfreq(4, 2));
    (cube, i) "jnp.fft.fftshift(cube), jnp.fft.fftshift(i, 1)" => (fft::fftshift(cube, ..), fft::fftshift(i, 1));
    (cube, empty) "jnp.fft.ifftshift(cube, (0, 1)), jnp.fft.ifftshift(empty)" => (fft::ifftshift(cube, [0, 1]), fft::ifftshift(empty, ..));
}
