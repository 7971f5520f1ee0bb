//! Facts about dtypes. The results are made into arrays, to be compared.

use jax::jnp::DTypeKind::*;
use jax::prelude::*;

fn of_each_pair<T: jax::Element>(fact: fn(DType, DType) -> T) -> Array {
    let pairs = DType::ALL.into_iter().flat_map(|first| DType::ALL.map(|second| (first, second)));
    Array::from(Vec::from_iter(pairs.map(|(first, second)| fact(first, second))))
}

fn place(dtype: DType) -> i64 {
    DType::ALL.iter().position(|&other| other == dtype).expect("every dtype is listed") as i64
}

fn float_limits(dtype: DType) -> (Array, Array) {
    let info = jnp::finfo(dtype);
    let limits = vec![info.eps, info.max, info.min, info.smallest_normal, info.smallest_subnormal];
    let counts = [info.bits, info.nmant, info.nexp].map(u32::cast_signed);
    (limits.into(), [&counts[..], &[info.minexp, info.maxexp]].concat().into())
}

fn kinds(dtype: DType) -> Array {
    let kinds =
        [Bool, SignedInteger, UnsignedInteger, Integral, RealFloating, ComplexFloating, Numeric];
    Array::from(&kinds.map(|kind| jnp::isdtype(dtype, kind))[..])
}

family! {
    () "np.array([dtypes.index(jnp.promote_types(p, q)) for p in dtypes for q in dtypes])" => of_each_pair(|p, q| place(jnp::promote_types(p, q))), eager, wide;
    () "np.array([jnp.can_cast(p, q) for p in dtypes for q in dtypes])" => of_each_pair(jnp::can_cast), eager;
    () "[np.array([jnp.isdtype(p, k) for k in ['bool', 'signed integer', 'unsigned integer', 'integral', 'real floating', 'complex floating', 'numeric']]) for p in dtypes]" => DType::ALL.map(kinds), eager;
    () "[(darray([float(getattr(f, k)) for k in 'eps max min smallest_normal smallest_subnormal'.split()]), iarray([getattr(f, k) for k in 'bits nmant nexp minexp maxexp'.split()])) for f in map(jnp.finfo, dtypes[9:])]" => Vec::from_iter(DType::ALL[9..].iter().copied().map(float_limits)), eager, wide, tolerance(0.0);
    () "[(np.int64(f.min), np.uint64(f.max), np.uint32(f.bits)) for f in map(jnp.iinfo, dtypes[1:9])]" => Vec::from_iter(DType::ALL[1..9].iter().map(|&dtype| jnp::iinfo(dtype)).map(|f| [Array::from(f.min), f.max.into(), f.bits.into()])), eager, wide;
    (bytes, half, i) "[jnp.zeros((), jnp.result_type(bytes, x)) for x in [half, i, 1, 1.0]]" => [half, i, &1.into(), &1.0.into()].map(|x| Array::from(0).astype(jnp::result_type([bytes, x])));
    () "darray([jnp.e, jnp.euler_gamma, jnp.pi, jnp.inf, jnp.nan])" => Array::from(vec![jnp::E, jnp::EULER_GAMMA, jnp::PI, jnp::INF, jnp::NAN]), eager, wide, tolerance(0.0);
}
