//! Array files, against those that NumPy and Python's `safetensors` wrote for the scripts in `scripts/`.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use jax::io::{load_npy, load_npz, load_npz_like, save_npy, save_npz};
use jax::io::{load_safetensors, load_safetensors_like, save_safetensors};
use jax::prelude::*;
use jax::{Complex, Error, ErrorKind};
use jax_workspace::{assert_arrays_close, assert_close, on_each_backend};

fn numpy_file(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/data/numpy").join(name)
}

#[track_caller]
fn assert_names(error: &Error, path: &Path, cause: &str) {
    let message = error.message();
    assert!(message.contains(path.to_str().unwrap()) && message.contains(cause), "{message}");
}

#[test]
fn npy_files_load_as_numpy_wrote_them() {
    let counting: Vec<f64> = (0..12).map(f64::from).collect();
    on_each_backend(|| {
        for (name, ty, values) in [
            ("fortran.npy", "int32[2,3,2]", &counting[..]),
            ("big_endian.npy", "float32[2]", &[1.5, -2.0]),
            ("bfloat16.npy", "bfloat16[2]", &[1.5, -2.0]),
            ("empty.npy", "float32[0,3]", &[]),
            ("version_2.npy", "uint16[2]", &[7.0, 8.0]),
        ] {
            let array = load_npy(numpy_file(name)).unwrap();
            assert_eq!(array.ty().to_string(), ty);
            assert_close(&array, values, 0.0);
        }
        let scalar = load_npy(numpy_file("scalar.npy")).unwrap();
        assert_eq!((scalar.ndim(), scalar.item::<i64>().unwrap()), (0, (1 << 53) + 1));
        let complex = load_npy(numpy_file("big_endian_complex.npy")).unwrap();
        let expected =
            [(1.5, -2.0), (1.0, 0.0), (2.0, 0.0), (0.0, 3.0)].map(|(re, im)| Complex::new(re, im));
        assert_eq!(complex.to_vec::<Complex<f64>>().unwrap(), expected);
    });
}

#[test]
fn npz_files_load_in_every_dtype() {
    on_each_backend(|| {
        for file in ["little_endian.npz", "compressed_big_endian.npz"] {
            let arrays = load_npz(numpy_file(file)).unwrap();
            assert_eq!(arrays.len(), 14);
            for (name, array) in arrays {
                assert_eq!(array.ty().to_string(), format!("{name}[2,3]"));
                let limit = if name == "bool" { 1.0 } else { 5.0 };
                assert_close(
                    &array,
                    &[0.0, 1.0, 2.0, 3.0, 4.0, 5.0].map(|x: f64| x.min(limit)),
                    0.0,
                );
            }
        }
    });
}

#[test]
fn a_saved_file_has_the_header_fields_and_bytes_of_numpys() {
    let parts = |path: &Path| {
        let bytes = fs::read(path).unwrap();
        let end = 10 + usize::from(u16::from_le_bytes([bytes[8], bytes[9]]));
        let header = String::from_utf8_lossy(&bytes[10..end]).replace([' ', ','], "");
        (bytes[..8].to_vec(), header, bytes[end..].to_vec())
    };
    let folder = tempfile::tempdir().unwrap();
    for name in ["scalar.npy", "empty.npy", "bfloat16.npy"] {
        let copy = folder.path().join(name);
        save_npy(&copy, &load_npy(numpy_file(name)).unwrap()).unwrap();
        assert_eq!(parts(&copy), parts(&numpy_file(name)));
    }
}

#[test]
fn every_dtype_and_a_broadcast_survive_a_round_trip() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("x.npz");
    on_each_backend(|| {
        let mut arrays = load_npz(numpy_file("little_endian.npz")).unwrap();
        arrays.insert("größe/\"rows\"".into(), jnp::broadcast_to(array![7, 8, 9], [2, 3]));
        save_npz(&path, &arrays).unwrap();
        let loaded = load_npz(&path).unwrap();
        assert!(loaded.keys().eq(arrays.keys()));
        loaded.values().zip(arrays.values()).for_each(|(x, y)| assert_arrays_close(x, y, 0.0));
        assert_close(&loaded["größe/\"rows\""], &[7.0, 8.0, 9.0, 7.0, 8.0, 9.0], 0.0);
    });
}

fn model(layers: usize, width: usize, value: f32) -> BTreeMap<&'static str, Vec<(Array, Array)>> {
    let filled = |length| Array::from(vec![value; length]);
    BTreeMap::from([("layers", vec![(filled(width), filled(1)); layers])])
}

#[test]
fn a_tree_is_stored_by_path_and_must_fit_to_load() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("model.npz");
    save_npz(&path, &model(1, 2, 4.0)).unwrap();
    assert!(load_npz(&path).unwrap().keys().eq(["layers.0.0", "layers.0.1"]));
    assert_close(
        &load_npz_like(&path, &model(1, 2, 0.0)).unwrap()["layers"][0].0,
        &[4.0, 4.0],
        0.0,
    );
    for (like, cause) in [
        (model(2, 2, 0.0), "it has no array `layers.1.0`"),
        (model(0, 2, 0.0), "no place for array `layers.0.0`"),
        (model(1, 3, 0.0), "`layers.0.0` is float32[2], and the tree has float32[3]"),
    ] {
        assert_names(&load_npz_like(&path, &like).unwrap_err(), &path, cause);
    }
}

#[derive(Tree)]
struct Checkpoint {
    layers: Vec<Layer>,
    step: Array,
}

#[derive(Tree)]
struct Layer {
    w: Array,
    b: Option<Array>,
}

#[test]
fn a_derived_tree_is_stored_by_field_in_either_format() {
    let checkpoint = |start: i32| {
        let w = (jnp::arange(6) + start).reshape([2, 3]).t().astype(DType::BF16);
        let layers = vec![Layer { w: -&w, b: Some(w.gt(2)) }, Layer { w, b: None }];
        Checkpoint { layers, step: Array::from(start).astype(DType::I64) }
    };
    let folder = tempfile::tempdir().unwrap();
    let [npz, tensors] = ["model.npz", "model.safetensors"].map(|name| folder.path().join(name));
    let (saved, like) = (checkpoint(1), checkpoint(40));
    save_npz(&npz, &saved).unwrap();
    save_safetensors(&tensors, &saved).unwrap();
    for (named, loaded) in [
        (load_npz(&npz), load_npz_like(&npz, &like)),
        (load_safetensors(&tensors), load_safetensors_like(&tensors, &like)),
    ] {
        assert!(named.unwrap().keys().eq(["layers.0.b", "layers.0.w", "layers.1.w", "step"]));
        let shown = |tree: &Checkpoint| {
            let layers = Vec::from_iter(tree.layers.iter().map(|layer| (&layer.w, &layer.b)));
            format!("{layers:?} {:?}", tree.step)
        };
        assert_eq!(shown(&loaded.unwrap()), shown(&saved));
    }
}

#[test]
fn files_that_hold_no_numbers_are_refused() {
    for (name, cause) in [
        ("objects.npy", "Python objects"),
        ("text.npy", "'<U3'"),
        ("dates.npy", "'<M8[D]'"),
        ("records.npy", "records"),
        ("little_endian.npz", "use `load_npz`"),
        ("missing.npy", "os error 2"),
    ] {
        let error = load_npy(numpy_file(name)).unwrap_err();
        assert_eq!(error.kind(), ErrorKind::Io);
        assert_names(&error, &numpy_file(name), cause);
    }
}

#[test]
fn a_file_cut_at_any_length_is_refused() {
    let file = tempfile::NamedTempFile::new().unwrap();
    let npy = fs::read(numpy_file("fortran.npy")).unwrap();
    for length in 0..npy.len() {
        fs::write(&file, &npy[..length]).unwrap();
        assert_names(&load_npy(&file).unwrap_err(), file.path(), "cut short");
    }
    let npz = fs::read(numpy_file("compressed_big_endian.npz")).unwrap();
    for length in (0..npz.len()).step_by(37) {
        fs::write(&file, &npz[..length]).unwrap();
        assert_names(&load_npz(&file).unwrap_err(), file.path(), "cut short");
    }
}

#[test]
fn a_lying_header_is_refused() {
    let file = tempfile::NamedTempFile::new().unwrap();
    let with_shape = |shape: &str| {
        let header = format!("{{'descr': '<f4', 'fortran_order': False, 'shape': {shape}, }}\n");
        [b"\x93NUMPY\x01\x00", &(header.len() as u16).to_le_bytes()[..], header.as_bytes(), &[0; 8]]
            .concat()
    };
    for (bytes, cause) in [
        (with_shape("(1000000000000,)"), "takes 4000000000000 bytes, and 8 follow"),
        (with_shape("(4294967296, 4294967296)"), "impossible shape"),
        (with_shape("(0x100000000, 0x100000000)"), "impossible shape"),
        (with_shape("(-2,)"), "impossible shape"),
        (with_shape("(0, 4611686018427387904)"), "too large"),
        (with_shape(&format!("({})", "1, ".repeat(65))), "at most 64 axes"),
        (with_shape(&"(".repeat(5000)), "records"),
        (with_shape("None"), "header is damaged"),
        (b"\x93NUMPY\x02\x00\xff\xff\xff\xff".to_vec(), "claims 4294967295 bytes"),
    ] {
        fs::write(&file, bytes).unwrap();
        assert_names(&load_npy(&file).unwrap_err(), file.path(), cause);
    }
}

#[test]
fn a_changed_element_fails_the_archives_checksum() {
    let file = tempfile::NamedTempFile::new().unwrap();
    let mut bytes = fs::read(numpy_file("little_endian.npz")).unwrap();
    let elements = bytes.windows(6).position(|window| window == [0, 1, 2, 3, 4, 5]).unwrap();
    bytes[elements] = 9;
    fs::write(&file, bytes).unwrap();
    assert_names(&load_npz(&file).unwrap_err(), file.path(), "array `int8`: Invalid checksum");
}

#[test]
fn a_failed_save_leaves_the_old_file_and_no_other() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("x.npz");
    save_npz(&path, &array![1, 2]).unwrap();
    let branch = |inner| BTreeMap::from([(inner, array![0])]);
    let clashing = BTreeMap::from([("a", branch("b.c")), ("a.b", branch("c"))]);
    assert_names(
        &save_npz(&path, &clashing).unwrap_err(),
        &path,
        "two arrays have the path `a.b.c`",
    );
    assert_close(&load_npz(&path).unwrap()["arr_0"], &[1.0, 2.0], 0.0);
    assert_eq!(fs::read_dir(&folder).unwrap().count(), 1);
}

#[cfg(unix)]
#[test]
fn a_save_keeps_links_and_permissions() {
    use std::os::unix::fs::{PermissionsExt, symlink};

    let folder = tempfile::tempdir().unwrap();
    let [plain, real, link] =
        ["plain", "real.npy", "link.npy"].map(|name| folder.path().join(name));
    let mode = |path| fs::metadata(path).unwrap().permissions().mode() & 0o777;
    fs::write(&plain, "").unwrap();
    save_npy(&real, &array![1]).unwrap();
    assert_eq!(mode(&real), mode(&plain));

    fs::set_permissions(&real, fs::Permissions::from_mode(0o640)).unwrap();
    symlink(&real, &link).unwrap();
    save_npy(&link, &array![2]).unwrap();
    assert_close(&load_npy(&real).unwrap(), &[2.0], 0.0);
    assert_eq!(mode(&real), 0o640);
}

fn safetensors_file(name: &str) -> PathBuf {
    numpy_file(&format!("../safetensors/{name}.safetensors"))
}

#[test]
fn safetensors_load_as_python_wrote_them_and_survive_a_round_trip() {
    let folder = tempfile::tempdir().unwrap();
    let copy = folder.path().join("copy.safetensors");
    on_each_backend(|| {
        save_safetensors(&copy, &load_safetensors(safetensors_file("dtypes")).unwrap()).unwrap();
        for file in [&safetensors_file("dtypes"), &copy] {
            let arrays = load_safetensors(file).unwrap();
            assert_eq!(arrays.len(), 14);
            for (name, array) in arrays {
                assert_eq!(array.ty().to_string(), format!("{name}[2,3]"));
                let limit = if name == "bool" { 1.0 } else { 5.0 };
                let expected = [0.0, 1.0, 2.0, 3.0, 4.0, 5.0].map(|x: f64| x.min(limit));
                assert_close(&array, &expected, 0.0);
            }
        }
        let shapes = load_safetensors(safetensors_file("shapes")).unwrap();
        assert_eq!(shapes["empty"].ty().to_string(), "float32[0,3]");
        assert_eq!(
            (shapes["scalar"].ndim(), shapes["scalar"].item().unwrap()),
            (0, (1i64 << 53) + 1)
        );
        save_safetensors(&copy, &shapes).unwrap();
        assert_eq!(fs::read(&copy).unwrap(), fs::read(safetensors_file("shapes")).unwrap());
    });
}

#[test]
fn unwanted_safetensors_are_passed_over() -> jax::Result<()> {
    let is_wanted = |name: &str| name.ends_with("16");
    let arrays = jax::io::load_safetensors_where(safetensors_file("dtypes"), is_wanted)?;
    assert!(arrays.keys().eq(["bfloat16", "float16", "int16", "uint16"]));
    arrays.values().for_each(|array| assert_close(array, &[0.0, 1.0, 2.0, 3.0, 4.0, 5.0], 0.0));
    assert!(jax::io::load_safetensors_where(safetensors_file("float8"), is_wanted)?.is_empty());
    Ok(())
}

#[test]
fn safetensors_hold_a_tree_and_outlast_a_failed_save() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("model.safetensors");
    save_safetensors(&path, &model(2, 2, 4.0)).unwrap();
    for (name, dtype, cause) in [
        ("z", DType::C128, "`z` is complex128, which the format lacks"),
        ("__metadata__", DType::F32, "reserves the name"),
    ] {
        let arrays = BTreeMap::from([(name, jnp::astype(1, dtype))]);
        assert_names(&save_safetensors(&path, &arrays).unwrap_err(), &path, cause);
    }
    let loaded = load_safetensors_like(&path, &model(2, 2, 0.0)).unwrap();
    assert_close(&loaded["layers"][1].0, &[4.0, 4.0], 0.0);
    let error = load_safetensors_like(&path, &model(3, 2, 0.0)).unwrap_err();
    assert_names(&error, &path, "it has no array `layers.2.0`");
}

#[test]
fn damaged_safetensors_are_refused() {
    let file = tempfile::NamedTempFile::new().unwrap();
    let refused = |bytes: &[u8], cause| {
        fs::write(&file, bytes).unwrap();
        assert_names(&load_safetensors(&file).unwrap_err(), file.path(), cause);
    };
    let good = fs::read(safetensors_file("shapes")).unwrap();
    (0..good.len()).for_each(|length| refused(&good[..length], "cut short"));
    refused(&[&good[..], &[0]].concat(), "too long");
    refused(&fs::read(numpy_file("fortran.npy")).unwrap(), "not a safetensors file");
    refused(&fs::read(safetensors_file("float8")).unwrap(), "`weights`: no dtype matches F8_E4M3");
    for (shape, end, cause) in [
        ("[1000000000000]", 4_000_000_000_000u64, "take 4000000000000 bytes, and 0 follow"),
        ("[3]", 0, "header is damaged"),
        ("[4294967296, 4294967296]", 0, "overflow"),
        ("[0, 4611686018427387904]", 0, "too large"),
        (&"[".repeat(100_000), 0, "header is damaged"),
    ] {
        let header =
            format!(r#"{{"x": {{"dtype": "F32", "shape": {shape}, "data_offsets": [0, {end}]}}}}"#);
        refused(&[&(header.len() as u64).to_le_bytes(), header.as_bytes()].concat(), cause);
    }
}
