//! Complex arithmetic and elementary functions, as formulas in the real and imaginary parts.
//!
//! Errors are a few ULP of the result's magnitude, and no step overflows or underflows unless the
//! result does. The sign of a zero chooses the side of a branch cut, except that `sqrt` always
//! takes the upper side, as XLA's does.

use crate::DType;
use crate::ir::Term;

const INFINITY: f64 = f64::INFINITY;
/// Beyond this, `exp(-x)` vanishes beside `exp(x)` even in `f64`.
const ONE_SIDED: f64 = 20.0;

#[derive(Clone, Copy)]
pub(super) struct Complex<'a> {
    pub re: Term<'a>,
    pub im: Term<'a>,
}

fn complex<'a>(re: Term<'a>, im: Term<'a>) -> Complex<'a> {
    Complex { re, im }
}

/// `magnitude`, whose sign bit is clear, with that of `sign`.
fn with_sign_of<'a>(magnitude: Term<'a>, sign: Term<'a>) -> Term<'a> {
    let [bits, sign, unsigned] =
        [magnitude, sign, sign.abs()].map(|x| x.bitcast(x.dtype().unsigned()));
    (bits | (sign ^ unsigned)).bitcast(magnitude.dtype())
}

/// Powers of two that suit a floating-point type.
struct Range {
    /// Between this and its reciprocal, a number can be squared.
    moderate: f64,
    /// An even power that makes any other number safe to square.
    rescaling: f64,
    /// Below this, two numbers can be added.
    top: f64,
}

impl Range {
    fn of(x: Term) -> Self {
        let exponents = if x.dtype() == DType::F32 { [50, 90, 126] } else { [400, 700, 1022] };
        let [moderate, rescaling, top] = exponents.map(|exponent| 2f64.powi(exponent));
        Self { moderate, rescaling, top }
    }
}

impl<'a> Complex<'a> {
    fn map(self, f: impl Fn(Term<'a>) -> Term<'a>) -> Self {
        complex(f(self.re), f(self.im))
    }

    fn constant(self, re: f64) -> Self {
        complex(self.re.constant(re), self.re.constant(0.0))
    }

    fn unless(self, condition: Term<'a>, exception: Self) -> Self {
        complex(self.re.unless(condition, exception.re), self.im.unless(condition, exception.im))
    }

    fn equals(self, re: f64) -> Term<'a> {
        self.re.eq(re) & self.im.eq(0.0)
    }

    fn finite(self) -> Term<'a> {
        self.re.finite() & self.im.finite()
    }

    fn infinite(self) -> Term<'a> {
        self.re.infinite() | self.im.infinite()
    }

    fn larger_part(self) -> Term<'a> {
        self.re.abs().max(self.im.abs())
    }

    fn conj(self) -> Self {
        complex(self.re, -self.im)
    }

    fn plus(self, re: f64) -> Self {
        complex(self.re + re, self.im)
    }

    pub fn mul(self, other: Self) -> Self {
        let (Self { re: a, im: b }, Self { re: c, im: d }) = (self, other);
        complex(a * c - b * d, a * d + b * c)
    }

    /// R. L. Smith's algorithm, on operands moved away from both ends of the range.
    pub fn div(self, divisor: Self) -> Self {
        let (range, largest) = (Range::of(self.re), self.larger_part().max(divisor.larger_part()));
        let scale = (largest.constant(1.0).unless(largest.gt(range.top), 0.5))
            .unless(largest.lt(1.0), range.rescaling);
        // Turning both by a right angle makes the divisor's real part the larger.
        let is_steep = divisor.re.abs().lt(divisor.im.abs());
        let [Self { re: a, im: b }, Self { re: c, im: d }] =
            [self, divisor].map(|z| z.unless(is_steep, complex(z.im, -z.re)).map(|x| x * scale));
        let ratio = d / c;
        let denominator = c + d * ratio;
        let quotient = complex(a + b * ratio, b - a * ratio).map(|x| x / denominator);

        // The limits that C's Annex G recovers from a quotient that is all NaN.
        let is_lost = quotient.re.nan() & quotient.im.nan();
        let has_one_infinity =
            (self.finite() & divisor.infinite()) | (self.infinite() & divisor.finite());
        let direction = |z: Self| z.map(|x| with_sign_of(x.infinite().convert(x.dtype()), x));
        let size = largest.constant(1.0).unless(self.infinite(), INFINITY);
        let towards = divisor.unless(divisor.infinite(), direction(divisor));
        let limit = direction(self).mul(towards.conj()).map(|x| x * size);
        let over_zero = with_sign_of(size.constant(INFINITY), divisor.re);
        (quotient.unless(is_lost & has_one_infinity, limit))
            .unless(is_lost & divisor.equals(0.0), self.map(|x| x * over_zero))
    }

    /// A power of two, and the magnitude of the number times that power.
    fn scaled_abs(self) -> (Term<'a>, Term<'a>) {
        let (Range { moderate, rescaling, .. }, larger) = (Range::of(self.re), self.larger_part());
        let scale = (larger.constant(1.0).unless(larger.gt(moderate), 1.0 / rescaling))
            .unless(larger.lt(1.0 / moderate), rescaling);
        let Self { re, im } = self.map(|x| x * scale);
        (scale, (re * re + im * im).sqrt().unless(self.infinite(), INFINITY))
    }

    pub fn abs(self) -> Term<'a> {
        let (scale, magnitude) = self.scaled_abs();
        magnitude / scale
    }

    pub fn sign(self) -> Self {
        let (scale, magnitude) = self.scaled_abs();
        self.map(|x| x * scale / magnitude).unless(self.equals(0.0), self.constant(0.0))
    }

    pub fn sqrt(self) -> Self {
        let (Self { re: x, im: y }, (scale, magnitude)) = (self, self.scaled_abs());
        let larger = ((x.abs() * scale + magnitude) * 0.5).sqrt() / scale.sqrt();
        let larger = larger.unless(self.infinite(), INFINITY);
        let smaller = (y.abs() / (larger * 2.0)).unless(larger.eq(0.0), 0.0);
        let smaller = smaller.unless(y.infinite(), INFINITY);
        let root = complex(larger, smaller).unless(x.lt(0.0), complex(smaller, larger));
        root.unless(y.lt(0.0), root.conj())
    }

    pub fn rsqrt(self) -> Self {
        let root = self.sqrt();
        let magnitude = root.abs();
        let mirrored = complex(root.re, -root.im.abs().times_sign_of(self.im));
        let inverse = mirrored.map(|x| x / magnitude / magnitude);
        let pole = complex(self.re.constant(INFINITY), self.re.constant(f64::NAN));
        inverse.unless(self.infinite(), self.constant(0.0)).unless(self.equals(0.0), pole)
    }

    pub fn exp(self) -> Self {
        let Self { re: x, im: y } = self;
        // In two factors, since a small cosine or sine may bring the product back into range.
        let is_large = x.gt(ONE_SIDED);
        let first = x.unless(is_large, x * 0.5).exp();
        let second = x.constant(1.0).unless(is_large, first);
        let Self { re, im } = complex(y.cos(), y.sin()).map(|part| part * first * second);
        let has_no_angle = !y.finite();
        let re = re.unless(has_no_angle & x.infinite(), first);
        complex(re, im.unless(has_no_angle & x.eq(-INFINITY), 0.0).unless(y.eq(0.0), y))
    }

    pub fn expm1(self) -> Self {
        let (Self { re: x, im: y }, far) = (self, self.exp().plus(-1.0));
        let half_sine = (y * 0.5).sin();
        let near = x.expm1() * y.cos() - 2.0 * half_sine * half_sine;
        complex(far.re.unless(x.abs().lt(1.0), near), far.im)
    }

    pub fn log(self) -> Self {
        let (larger, smaller) = (self.larger_part(), self.re.abs().min(self.im.abs()));
        let (scale, magnitude) = self.scaled_abs();
        let near = 0.5 * ((larger - 1.0) * (larger + 1.0) + smaller * smaller).log1p();
        let re = (magnitude.log() - scale.log()).unless(larger.gt(0.5) & larger.lt(2.0), near);
        complex(re, self.im.atan2(self.re))
    }

    pub fn log1p(self) -> Self {
        let (Self { re: x, im: y }, far) = (self, self.plus(1.0).log());
        // Near the circle on which the real part is 0, adding 1 would round away most of it.
        let [x, y] = [x, y].map(|part| part.convert(DType::F64));
        let excess = (x * (x + 2.0) + y * y).convert(self.re.dtype());
        complex(far.re.unless(excess.gt(-0.5) & excess.lt(3.0), 0.5 * excess.log1p()), far.im)
    }

    pub fn logistic(self) -> Self {
        let is_left = self.re.lt(0.0);
        let small = self.map(|x| -x).unless(is_left, self).exp();
        self.constant(1.0).unless(is_left, small).div(small.plus(1.0))
    }

    /// In `f64`, because the exponential magnifies the error of the logarithm.
    pub fn pow(self, exponent: Self) -> Self {
        let [base, Self { re: c, im: d }] =
            [self, exponent].map(|z| z.map(|x| x.convert(DType::F64)));
        let log = base.log();
        // A real exponent must not multiply an infinite logarithm by zero.
        let product = log.mul(complex(c, d)).unless(d.eq(0.0), log.map(|x| x * c));
        let power = product.exp().map(|x| x.convert(self.re.dtype()));
        let of_zero = self.re.constant(f64::NAN).unless(c.gt(0.0), 0.0);
        (power.unless(self.equals(0.0), complex(of_zero, of_zero)))
            .unless(exponent.equals(0.0) | self.equals(1.0), self.constant(1.0))
    }

    /// The cosine of the real part. An infinite result stays infinite even if it has no angle.
    fn real_cosine(self) -> Term<'a> {
        self.re.cos().unless(self.im.infinite() & !self.re.finite(), 1.0)
    }

    pub fn sin(self) -> Self {
        let hyperbolic = Hyperbolic::of(self.im);
        complex(hyperbolic.cosh_times(self.re.sin()), hyperbolic.sinh_times(self.real_cosine()))
    }

    pub fn cos(self) -> Self {
        let hyperbolic = Hyperbolic::of(self.im);
        complex(hyperbolic.cosh_times(self.real_cosine()), hyperbolic.sinh_times(-self.re.sin()))
    }

    pub fn tan(self) -> Self {
        let Self { re, im } = complex(self.im, self.re).tanh();
        complex(im, re)
    }

    pub fn tanh(self) -> Self {
        let Self { re: x, im: y } = self;
        let (Hyperbolic { cosh, sinh, .. }, sin, cos) = (Hyperbolic::of(x), y.sin(), y.cos());
        let denominator = sinh * sinh + cos * cos;
        let near = complex(sinh * cosh, sin * cos).map(|part| part / denominator);
        let tail =
            (4.0 * sin * cos * (x.abs() * -2.0).exp()).unless(x.infinite() & !y.finite(), 0.0);
        let far = complex(x.constant(1.0).times_sign_of(x), tail);
        let Self { re, im } = near.unless(x.abs().gt(ONE_SIDED), far);
        complex(re.unless(x.eq(0.0), x), im.unless(y.eq(0.0), y))
    }
}

/// The hyperbolic cosine and sine of a real number, each divided by `rest` to keep it in range.
struct Hyperbolic<'a> {
    cosh: Term<'a>,
    sinh: Term<'a>,
    rest: Term<'a>,
}

impl<'a> Hyperbolic<'a> {
    fn of(x: Term<'a>) -> Self {
        let is_large = x.abs().gt(ONE_SIDED);
        let excess = x.abs().unless(is_large, x.abs() * 0.5).expm1();
        let growth = excess + 1.0;
        Self {
            cosh: 0.5 * (growth + 1.0 / growth).unless(is_large, growth),
            sinh: 0.5 * (excess + excess / growth).unless(is_large, growth).times_sign_of(x),
            rest: x.constant(1.0).unless(is_large, growth),
        }
    }

    fn cosh_times(&self, factor: Term<'a>) -> Term<'a> {
        (factor * self.cosh * self.rest).unless(factor.eq(0.0), factor)
    }

    fn sinh_times(&self, factor: Term<'a>) -> Term<'a> {
        let zero = factor.times_sign_of(self.sinh);
        (factor * self.sinh * self.rest).unless(factor.eq(0.0), zero)
    }
}
