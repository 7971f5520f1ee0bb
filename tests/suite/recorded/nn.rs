//! `nn` and its initialisers.

use jax::nn::initializers::{self as init, Distribution, Fan, VarianceScaling};
use jax::nn::{AttentionOptions, dot_product_attention_with as attend};
use jax::prelude::*;
use jax::random::key;

family! {
    let x = "farray([-20, -3, -2.5, -1, -0.5, 0, 0.25, 1, 3, 6, 20])";
    let query = "farray(np.sin(np.arange(48) * 0.7).reshape(2, 3, 4, 2).round(2))";
    let keys = "farray(np.cos(np.arange(32) * 1.3).reshape(2, 4, 2, 2).round(2))";
    let values = "farray(np.sin(np.arange(32) * 2.1).reshape(2, 4, 2, 2).round(2))";
    let bias = "farray(np.cos(np.arange(16)).reshape(4, 1, 4).round(2))";
    let visible = "np.bool_([[1, 0, 1, 1], [0, 0, 0, 0], [0, 1, 1, 0]])";

    (x) "nn.relu(x)" => nn::relu(x);
    (x) "nn.relu6(x)" => nn::relu6(x);
    (x) "nn.leaky_relu(x)" => nn::leaky_relu(x);
    (x, s) "nn.leaky_relu(x, s)" => nn::leaky_relu_with(x, s);
    (x) "nn.elu(x)" => nn::elu(x);
    (x, s) "nn.elu(x, s)" => nn::elu_with(x, s);
    (x) "nn.celu(x)" => nn::celu(x);
    (x, s) "nn.celu(x, s)" => nn::celu_with(x, s);
    (x) "nn.selu(x)" => nn::selu(x);
    (x) "nn.sigmoid(x)" => nn::sigmoid(x);
    (x) "nn.log_sigmoid(x)" => nn::log_sigmoid(x);
    (x) "nn.hard_sigmoid(x)" => nn::hard_sigmoid(x);
    (x) "nn.sparse_sigmoid(x)" => nn::sparse_sigmoid(x);
    (x) "nn.hard_tanh(x)" => nn::hard_tanh(x);
    (x) "nn.soft_sign(x)" => nn::soft_sign(x);
    (x) "nn.softplus(x)" => nn::softplus(x);
    (x) "nn.sparse_plus(x)" => nn::sparse_plus(x);
    (x) "nn.squareplus(x)" => nn::squareplus(x);
    (x, s) "nn.squareplus(x, s)" => nn::squareplus_with(x, s);
    (x) "nn.silu(x), nn.swish(x)" => (nn::silu(x), nn::swish(x));
    (x) "nn.hard_silu(x), nn.hard_swish(x)" => (nn::hard_silu(x), nn::hard_swish(x));
    (x) "nn.mish(x)" => nn::mish(x);
    (x) "nn.gelu(x)" => nn::gelu(x);
    (x) "nn.gelu(x, approximate=False)" => nn::gelu_exact(x);
    (positive) "nn.log1mexp(positive)" => nn::log1mexp(positive);
    (cube) "nn.glu(cube)" => nn::glu(cube, -1);
    (edges) "[f(edges) for f in (nn.relu6, nn.elu, nn.soft_sign, nn.squareplus, nn.softplus)]" =>
        [nn::relu6(edges), nn::elu(edges), nn::soft_sign(edges), nn::squareplus(edges), nn::softplus(edges)], no_gradient;
    (bfloat) "nn.leaky_relu(bfloat), nn.selu(bfloat)" => (nn::leaky_relu(bfloat), nn::selu(bfloat));

    (cube) "nn.softmax(cube, (0, 2))" => nn::softmax(cube, [0, 2]);
    (a, mask) "nn.softmax(a, 0, mask)" => nn::softmax_with(a, 0, mask);
    (a) "nn.log_softmax(a)" => nn::log_softmax(a, -1);
    (a, mask) "nn.log_softmax(a, 0, mask)" => nn::log_softmax_with(a, 0, mask);
    (a) "nn.logmeanexp(a, 1)" => nn::logmeanexp(a, 1);
    (a) "nn.standardize(a)" => nn::standardize(a, -1);
    (cube) "nn.standardize(cube, (0, 1), epsilon=0.5)" => nn::standardize_with(cube, [0, 1], 0.5);
    (i) "nn.one_hot(i, 8)" => nn::one_hot(i, 8);
    (bytes) "nn.one_hot(bytes, 300).sum(-1)" => nn::one_hot(bytes, 300).sum(-1);

    (query, keys, values) "nn.dot_product_attention(query, keys, values)" =>
        nn::dot_product_attention(query, keys, values);
    (query, keys, values, bias, visible) "nn.dot_product_attention(query, keys, values, bias, visible, scale=2.0)" =>
        attend(query, keys, values, AttentionOptions {
            bias: Some(bias.clone()), mask: Some(visible.clone()), scale: Some(2.0), ..Default::default()
        });
    (keys, values) "nn.dot_product_attention(keys[0], keys[1], values[0], is_causal=True, local_window_size=(1, 2))" =>
        attend(keys.get(0), keys.get(1), values.get(0), AttentionOptions {
            is_causal: true, local_window_size: Some((1, 2)), ..Default::default()
        });

    (seed) "nn.initializers.lecun_normal()(random.key(seed), (2, 3))" => init::lecun_normal(key(seed), [2, 3]);
    (seed) "nn.initializers.lecun_uniform()(random.key(seed), (2, 3))" => init::lecun_uniform(key(seed), [2, 3]);
    (seed) "nn.initializers.glorot_normal()(random.key(seed), (2, 1, 3))" => init::glorot_normal(key(seed), [2, 1, 3]);
    (seed) "nn.initializers.glorot_uniform()(random.key(seed), (2, 3))" => init::glorot_uniform(key(seed), [2, 3]);
    (seed) "nn.initializers.he_normal()(random.key(seed), (0, 3))" => init::he_normal(key(seed), [0, 3]);
    (seed) "nn.initializers.he_uniform()(random.key(seed), (2, 3), 'bfloat16')" => init::he_uniform(key(seed), ([2, 3], DType::BF16));
    (seed) "nn.initializers.variance_scaling(3.0, 'fan_geo_avg', 'normal', 2, 1, 0)(random.key(seed), (2, 3, 1, 2))" =>
        init::variance_scaling(key(seed), [2, 3, 1, 2], VarianceScaling {
            scale: 3.0, mode: Fan::GeometricAverage, distribution: Distribution::Normal,
            in_axes: vec![2], out_axes: vec![1], batch_axes: vec![0],
        });
    (seed, s) "nn.initializers.uniform(s)(random.key(seed), (3,))" => init::uniform(key(seed), s, 3);
    (seed) "nn.initializers.normal(0.5)(random.key(seed), (3,))" => init::normal(key(seed), 0.5, 3);
    (seed) "nn.initializers.truncated_normal(0.5)(random.key(seed), (3,))" => init::truncated_normal(key(seed), 0.5, 3);
    (seed) "nn.initializers.orthogonal(2.0)(random.key(seed), (2, 2, 3))" => init::orthogonal(key(seed), 2.0, [2, 2, 3]);
    (seed) "nn.initializers.delta_orthogonal()(random.key(seed), (2, 3, 1, 2))" => init::delta_orthogonal(key(seed), 1.0, [2, 3, 1, 2]);
}
