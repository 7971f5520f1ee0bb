//! Initial weights. Each function takes a key and a shape, or a shape with a dtype, and gives what
//! JAX's initialiser of that name gives.
//!
//! The last two axes are a layer's inputs and outputs, and any others are its receptive field. For
//! constant weights, use [`jnp::zeros`], [`jnp::ones`] or [`jnp::full`].

use crate::axes::resolve_axes;
use crate::error::{OrRaise, require};
use crate::jnp::{self, default_float};
use crate::random::{self, Key, Samples};
use crate::shape::picked;
use crate::{Array, ArrayType, Operand};

pub use {glorot_normal as xavier_normal, glorot_uniform as xavier_uniform};
pub use {he_normal as kaiming_normal, he_uniform as kaiming_uniform};

/// The standard deviation of a standard normal that is cut off at -2 and 2.
const TRUNCATED_DEVIATION: f64 = 0.879_625_661_034_239_8;

/// Which count of connections divides the variance.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Fan {
    /// The inputs of a unit.
    #[default]
    In,
    /// The outputs of a unit.
    Out,
    /// The mean of the two.
    Average,
    /// Their geometric mean.
    GeometricAverage,
}

/// What [`variance_scaling`] draws from.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Distribution {
    /// A normal, cut off at two standard deviations.
    #[default]
    TruncatedNormal,
    /// A normal.
    Normal,
    /// A uniform around zero.
    Uniform,
}

/// The options of [`variance_scaling`]. The default is [`lecun_normal`].
#[derive(Clone, Debug)]
pub struct VarianceScaling {
    /// The variance times the fan.
    pub scale: f64,
    /// The fan.
    pub mode: Fan,
    /// The distribution.
    pub distribution: Distribution,
    /// The axes of the inputs, by default -2.
    pub in_axes: Vec<isize>,
    /// The axes of the outputs, by default -1.
    pub out_axes: Vec<isize>,
    /// Axes that count towards neither fan.
    pub batch_axes: Vec<isize>,
}

impl Default for VarianceScaling {
    fn default() -> Self {
        Self {
            scale: 1.0,
            mode: Fan::default(),
            distribution: Distribution::default(),
            in_axes: vec![-2],
            out_axes: vec![-1],
            batch_axes: Vec::new(),
        }
    }
}

#[track_caller]
fn weights_type(shape: impl Samples) -> ArrayType {
    let request = shape.request();
    let ty = ArrayType::new(request.dtype.unwrap_or_else(default_float), &request.shape);
    ty.check_limits().or_raise();
    ty
}

/// Weights whose variance is `scale` over the fan.
///
/// ```
/// use jax::nn::initializers::{Fan, VarianceScaling, variance_scaling};
///
/// let options = VarianceScaling { scale: 4.0, mode: Fan::Out, ..Default::default() };
/// let weights = variance_scaling(jax::random::key(0), [300, 100], options);
/// assert_eq!(format!("{:.2}", weights.std(..)), "0.20");
/// ```
#[track_caller]
pub fn variance_scaling(key: Key, shape: impl Samples, options: VarianceScaling) -> Array {
    let ty = &weights_type(shape);
    require!(ty.dtype.is_float(), "variance_scaling: needs a floating-point dtype, got {ty}");
    let mut lengths = [1.0; 3];
    let named = [&options.in_axes, &options.out_axes, &options.batch_axes];
    for (length, axes) in lengths.iter_mut().zip(named) {
        let axes = resolve_axes(&crate::Shape::integers(axes), ty.ndim(), ty);
        let axes = axes.map_err(|error| error.context("variance_scaling")).or_raise();
        *length = picked(ty.shape(), &axes).iter().product::<usize>() as f64;
    }
    let [inputs, outputs, batch] = lengths;
    let [fan_in, fan_out] = [outputs, inputs].map(|other| ty.size() as f64 / (other * batch));
    let fan = match options.mode {
        Fan::In => fan_in,
        Fan::Out => fan_out,
        Fan::Average => (fan_in + fan_out) / 2.0,
        Fan::GeometricAverage => (fan_in * fan_out).sqrt(),
    };
    let deviation = (options.scale / fan).sqrt();
    match options.distribution {
        Distribution::TruncatedNormal => truncated_normal(key, deviation / TRUNCATED_DEVIATION, ty),
        Distribution::Normal => normal(key, deviation, ty),
        Distribution::Uniform => {
            random::uniform_between(key, ty, -1, 1) * (deviation * 3f64.sqrt())
        }
    }
}

macro_rules! presets {
    ($($(#[$doc:meta])* $name:ident $scale:literal $mode:ident $distribution:ident ~ $shown:literal;)*) => {$(
        $(#[$doc])*
        #[doc = concat!(
            "\n```\nlet weights = jax::nn::initializers::", stringify!($name),
            "(jax::random::key(0), [100, 300]);\nassert_eq!(format!(\"{:.2}\", weights.std(..)), ",
            stringify!($shown), ");\n```"
        )]
        #[track_caller]
        pub fn $name(key: Key, shape: impl Samples) -> Array {
            let (mode, distribution) = (Fan::$mode, Distribution::$distribution);
            let options = VarianceScaling { scale: $scale, mode, distribution, ..Default::default() };
            variance_scaling(key, shape, options)
        }
    )*};
}

presets! {
    /// Truncated normal weights of variance `1 / fan_in`.
    lecun_normal 1.0 In TruncatedNormal ~ "0.10";
    /// Uniform weights of variance `1 / fan_in`.
    lecun_uniform 1.0 In Uniform ~ "0.10";
    /// Truncated normal weights of variance `2 / (fan_in + fan_out)`.
    glorot_normal 1.0 Average TruncatedNormal ~ "0.07";
    /// Uniform weights of variance `2 / (fan_in + fan_out)`.
    glorot_uniform 1.0 Average Uniform ~ "0.07";
    /// Truncated normal weights of variance `2 / fan_in`.
    he_normal 2.0 In TruncatedNormal ~ "0.14";
    /// Uniform weights of variance `2 / fan_in`.
    he_uniform 2.0 In Uniform ~ "0.14";
}

#[track_caller]
fn scaled(weights: Array, scale: impl Operand) -> Array {
    jnp::astype(scale, weights.dtype()) * weights
}

/// Uniform weights from 0 up to `scale`.
///
/// ```
/// assert_eq!(format!("{:.3}", jax::nn::initializers::uniform(jax::random::key(0), 10.0, ())), "9.477");
/// ```
#[track_caller]
pub fn uniform(key: Key, scale: impl Operand, shape: impl Samples) -> Array {
    scaled(random::uniform(key, shape), scale)
}

/// Normal weights of standard deviation `stddev`.
///
/// ```
/// assert_eq!(format!("{:.3}", jax::nn::initializers::normal(jax::random::key(0), 0.1, ())), "0.162");
/// ```
#[track_caller]
pub fn normal(key: Key, stddev: impl Operand, shape: impl Samples) -> Array {
    scaled(random::normal(key, shape), stddev)
}

/// Normal weights that are cut off at two times `stddev`, which is their deviation before the cut.
///
/// ```
/// let weights = jax::nn::initializers::truncated_normal(jax::random::key(0), 0.5, [10_000]);
/// assert_eq!(format!("{:.2}", weights.max(..)), "1.00");
/// ```
#[track_caller]
pub fn truncated_normal(key: Key, stddev: impl Operand, shape: impl Samples) -> Array {
    scaled(random::truncated_normal(key, -2, 2, shape), stddev)
}

/// A random orthogonal matrix times `scale`. Its columns are the last axis, and its rows the others.
///
/// ```
/// let weights = jax::nn::initializers::orthogonal(jax::random::key(0), 2.0, [5, 2]);
/// assert_eq!(format!("{:.3}", weights.square().sum(0)), "[4.000 4.000]");
/// ```
#[track_caller]
pub fn orthogonal(key: Key, scale: impl Operand, shape: impl Samples) -> Array {
    let ty = weights_type(shape);
    require!(ty.ndim() >= 2, "orthogonal: needs at least two axes, got {ty}");
    let (rows, columns) = ty.shape().split_at(ty.ndim() - 1);
    let matrix = random::orthogonal(key, rows.iter().product(), columns[0], ((), ty.dtype));
    scaled(matrix.reshape(ty.shape()), scale)
}

/// A convolution's kernel that is an [`orthogonal`] matrix at its centre, and zero elsewhere.
///
/// ```
/// let kernel = jax::nn::initializers::delta_orthogonal(jax::random::key(0), 1.0, [3, 2, 2]);
/// assert_eq!(format!("{:.1}", kernel.square().sum([1, 2])), "[0.0 2.0 0.0]");
/// ```
#[track_caller]
pub fn delta_orthogonal(key: Key, scale: impl Operand, shape: impl Samples) -> Array {
    let ty = weights_type(shape);
    let (field, channels) = ty.shape().split_at(ty.ndim().saturating_sub(2));
    require!(
        !field.is_empty() && channels[0] <= channels[1],
        "delta_orthogonal: needs spatial axes, then no more inputs than outputs, got {ty}"
    );
    let centre =
        field.iter().fold(0, |place, length| place * length + length.saturating_sub(1) / 2);
    let is_centre = jnp::arange(field.iter().product::<usize>()).eq(centre).expand_dims([1, 2]);
    jnp::where_(is_centre, orthogonal(key, scale, (channels, ty.dtype)), 0).reshape(ty.shape())
}
