//! Loading plugins, and processes that start and end with one.

use std::process::{self, Command, Output};
use std::{env, fs, thread};

use jax::ErrorKind;
use jax::prelude::*;
use jax_workspace::{assert_close, xla};

#[test]
fn a_missing_or_broken_plugin_says_why_and_how_to_install_one() {
    let folder = tempfile::tempdir().unwrap();
    let library = |name: &str, source: &str| {
        let (path, source_path) = (folder.path().join(name), folder.path().join("source.c"));
        fs::write(&source_path, source).unwrap();
        let built = Command::new("cc")
            .args(["-shared", "-fPIC", "-o"])
            .args([&path, &source_path])
            .status();
        assert!(built.unwrap().success());
        path
    };
    let with_version = |major, minor| {
        let table = format!(
            "struct {{ void* header[4]; int major, minor; }} api = {{ {{0}}, {major}, {minor} }};"
        );
        format!("static {table} void* GetPjrtApi(void) {{ return &api; }}")
    };
    let text = folder.path().join("text.so");
    fs::write(&text, "not a library\n".repeat(10)).unwrap();
    for (path, cause) in [
        (folder.path().join("missing.so"), "os error 2"),
        (text, "invalid ELF header"),
        (library("other.so", "int unrelated;"), "exports no GetPjrtApi"),
        (library("null.so", "void* GetPjrtApi(void) { return 0; }"), "returned no functions"),
        (library("old.so", &with_version(0, 12)), "PJRT API 0.12"),
        (library("new.so", &with_version(1, 99)), "PJRT API 1.99"),
    ] {
        jax::register_plugin("broken", &path).unwrap();
        let error = jax::devices_of("broken").unwrap_err();
        assert_eq!(error.kind(), ErrorKind::Device);
        for part in [
            cause,
            path.to_str().unwrap(),
            "pip install xla-cpu-pjrt",
            "PJRT_NAMES_AND_LIBRARY_PATHS=",
        ] {
            assert!(error.message().contains(part), "no `{part}` in: {error}");
        }
    }
}

/// Runs the calling test again in a new process, which calls `child` here and exits.
fn in_new_process(cpu_devices: &str, child: impl FnOnce()) -> Output {
    const MARK: &str = "JAX_TEST_CHILD";
    if env::var_os(MARK).is_some() {
        child();
        process::exit(0);
    }
    let mut command = Command::new(env::current_exe().unwrap());
    command.args(["--exact", thread::current().name().unwrap(), "--nocapture"]);
    command.env(MARK, "1").env("JAX_NUM_CPU_DEVICES", cpu_devices).output().unwrap()
}

#[test]
fn the_cpu_plugin_quietly_has_as_many_devices_as_asked() {
    let report = || {
        let devices = jax::devices_of(xla().platform()).unwrap();
        for device in &devices {
            let doubled = jax::device_put(&array![1.0, 2.0], device).unwrap() * 2.0;
            assert_eq!(doubled.device(), Some(*device));
            assert_close(&doubled, &[2.0, 4.0], 0.0);
        }
        println!("{} devices", devices.len());
    };
    for (setting, count) in [("", 1), ("3", 3), ("6", 6)] {
        let output = in_new_process(setting, report);
        assert!(
            String::from_utf8_lossy(&output.stdout).contains(&format!("{count} devices")),
            "{output:?}"
        );
        assert!(count > 4 || output.stderr.is_empty(), "{output:?}");
    }
    let refusal = String::from_utf8(in_new_process("0", report).stderr).unwrap();
    assert!(refusal.contains("JAX_NUM_CPU_DEVICES must be from 1 to 256"), "{refusal}");
}

#[test]
fn a_process_can_exit_with_work_in_flight() {
    let start_work = || {
        jax::with_default_device(&xla(), || {
            let x = Array::from(vec![1e-3f32; 400 * 400]).reshape([400, 400]);
            (0..20).fold(x.clone(), |y, _| y.matmul(&x).tanh());
        });
    };
    for _ in 0..5 {
        let output = in_new_process("", || {
            thread::spawn(move || {
                loop {
                    start_work();
                }
            });
            start_work();
        });
        assert!(output.status.success(), "{output:?}");
    }
}
