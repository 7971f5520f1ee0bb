//! Finding and loading plugins, and processes that start and end with one.

use std::fs::{self, Permissions};
use std::os::unix::fs::{MetadataExt, PermissionsExt, symlink};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;
use std::{env, thread};

use jax::ErrorKind;
use jax::prelude::*;
use jax_workspace::{assert_close, in_child, printed_by, xla, xla_plugin};

/// Compiles a shared library from C.
fn library_in(folder: &Path, name: &str, source: &str) -> PathBuf {
    let (path, source_path) = (folder.join(name), folder.join("source.c"));
    fs::write(&source_path, source).unwrap();
    let built =
        Command::new("cc").args(["-shared", "-fPIC", "-o"]).args([&path, &source_path]).status();
    assert!(built.unwrap().success());
    path
}

#[test]
fn a_missing_or_broken_plugin_says_why_and_how_to_install_one() {
    let folder = tempfile::tempdir().unwrap();
    let library = |name: &str, source: &str| library_in(folder.path(), name, source);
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

#[test]
fn a_plugin_cannot_take_a_name_that_means_something_else() {
    for (name, advice) in [("cpu", "`xla-cpu`"), ("gpu", "`cuda` or `rocm`")] {
        let error = jax::register_plugin(name, "/opt/plugin.so").unwrap_err();
        assert!(error.message().contains(advice), "{error}");
    }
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
    let mut child = in_child(report);
    child.env("JAX_PLATFORMS", "cpu");
    for (setting, count) in [("", 1), ("3", 3), ("6", 6)] {
        let (output, log) = printed_by(child.env("JAX_NUM_CPU_DEVICES", setting));
        assert!(output.contains(&format!("{count} devices")), "{output}");
        assert!(count > 3 || log.is_empty(), "{log}");
    }
    child.env("XLA_FLAGS", "--xla_force_host_platform_device_count=2");
    for (setting, report) in [("", "2 devices"), ("3", "3 devices")] {
        assert!(printed_by(child.env("JAX_NUM_CPU_DEVICES", setting)).0.contains(report));
    }
    let refusal = refusal_of(child.env("JAX_NUM_CPU_DEVICES", "0"));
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
    let mut child = in_child(|| {
        thread::spawn(move || {
            loop {
                start_work();
            }
        });
        start_work();
    });
    for _ in 0..5 {
        printed_by(&mut child);
    }
}

#[test]
fn any_thread_can_exit_while_a_plugin_is_adding_destructors() {
    let mut child = in_child(|| {
        thread::spawn(|| jax::devices_of("slow"));
        while !Path::new("busy").exists() {
            thread::sleep(Duration::from_millis(1));
        }
    });
    let source = r#"
        #include <stdio.h>
        #include <stdlib.h>
        #include <unistd.h>
        static volatile int is_busy = 1;
        static void destroy(void) { puts(is_busy ? "destroyed in use" : "destroyed when idle"); }
        void* GetPjrtApi(void) {
            atexit(destroy);
            fclose(fopen("busy", "w"));
            usleep(300000);
            is_busy = 0;
            return 0;
        }"#;
    let folder = tempfile::tempdir().unwrap();
    let plugin = library_in(folder.path(), "slow.so", source);
    child.env("PJRT_NAMES_AND_LIBRARY_PATHS", format!("slow:{}", plugin.display()));
    let (output, _) = printed_by(child.current_dir(&folder));
    assert!(output.contains("destroyed when idle"), "{output}");
}

#[test]
fn any_thread_can_exit_while_another_starts_xla_and_compiles() {
    let mut child = in_child(|| {
        jax::register_plugin("xla-cpu", xla_plugin()).unwrap();
        thread::spawn(|| {
            jax::with_default_device(&xla(), || (1..1000).for_each(|n| drop(jnp::ones([n]).exp())))
        });
        thread::sleep(Duration::from_millis(env::var("DELAY").unwrap().parse().unwrap()));
    });
    for milliseconds in (0..100).step_by(10) {
        printed_by(child.env("DELAY", milliseconds.to_string()));
    }
}

fn refusal_of(child: &mut Command) -> String {
    let output = child.output().unwrap();
    assert!(!output.status.success());
    String::from_utf8(output.stderr).unwrap()
}

/// Puts `target` at `path` under `root`, as a wheel would.
fn install(target: &Path, root: &Path, path: &str) {
    let path = root.join(path);
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    symlink(target, path).unwrap();
}

/// A child that prints its default device, and has been told nothing about plugins.
fn unconfigured_child() -> Command {
    let mut child = in_child(|| println!("on {}", (array![1.0] + 1.0).device().unwrap()));
    for variable in
        ["JAX_PLATFORMS", "PJRT_NAMES_AND_LIBRARY_PATHS", "VIRTUAL_ENV", "CONDA_PREFIX", "PATH"]
    {
        child.env(variable, "");
    }
    child
}

const CPU_WHEEL: &str = "lib/python3.12/site-packages/xla_plugins/xla_cpu_pjrt/xla_cpu_pjrt.so";

#[test]
fn a_wheel_is_found_in_the_active_python_environment_and_never_in_the_working_directory() {
    let mut bare_name = unconfigured_child();
    let prefix = tempfile::tempdir().unwrap();
    install(&xla_plugin(), prefix.path(), CPU_WHEEL);
    install(&env::current_exe().unwrap(), prefix.path(), "bin/python3");
    install(&xla_plugin(), prefix.path(), "pjrt-plugins/xla_cpu_pjrt.so");
    install(&xla_plugin(), prefix.path(), "xla_cpu_pjrt.so");
    for (variable, folder) in [("VIRTUAL_ENV", "."), ("CONDA_PREFIX", "."), ("PATH", "bin")] {
        let mut child = unconfigured_child();
        child.env("JAX_PLATFORMS", "xla-cpu").current_dir(&prefix);
        let (output, _) = printed_by(child.env(variable, prefix.path().join(folder)));
        assert!(output.contains("on xla-cpu:0"), "{variable}: {output}");
        let refusal = refusal_of(child.env(variable, folder));
        assert!(refusal.contains("`xla-cpu` has no plugin"), "{variable}: {refusal}");
    }
    bare_name.env("PJRT_NAMES_AND_LIBRARY_PATHS", "xla-cpu:xla_cpu_pjrt.so").current_dir(&prefix);
    assert!(refusal_of(&mut bare_name).contains("needs a path with a folder"));
}

#[test]
fn a_plugin_is_found_beside_the_executable() {
    let original = unconfigured_child();
    let folder = tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR")).unwrap();
    let application = folder.path().join("application");
    fs::hard_link(original.get_program(), &application).unwrap();
    install(&xla_plugin(), folder.path(), "pjrt-plugins/xla_cpu_pjrt.so");
    let mut child = Command::new(application);
    child.args(original.get_args());
    child.envs(original.get_envs().filter_map(|(name, value)| Some((name, value?))));
    assert!(printed_by(child.env("JAX_PLATFORMS", "xla-cpu")).0.contains("on xla-cpu:0"));
}

#[test]
fn an_accelerator_is_preferred_and_one_that_fails_is_an_error_only_if_it_was_asked_for() {
    let (mut child, prefix) = (unconfigured_child(), tempfile::tempdir().unwrap());
    let (broken, packages) =
        (prefix.path().join("broken.so"), prefix.path().join("lib/python3.9/site-packages"));
    fs::write(&broken, "not a library\n".repeat(10)).unwrap();
    install(&broken, &packages, "jax_plugins/xla_cuda13/xla_cuda_plugin.so");
    let (output, log) = printed_by(child.env("VIRTUAL_ENV", prefix.path()));
    assert!(output.contains("on cpu:0"), "{output}");
    assert!(log.contains("cannot start the cuda plugin") && log.contains("next platform"), "{log}");

    assert!(refusal_of(child.env("JAX_PLATFORMS", "gpu")).contains("invalid ELF header"));
    child.env("JAX_PLATFORMS", "");

    // The CPU plugin stands in for a TPU's, which comes before a GPU's.
    install(&xla_plugin(), prefix.path(), "lib64/python3.9/site-packages/libtpu/libtpu.so");
    let (output, log) = printed_by(&mut child);
    assert!(output.contains("on tpu:0") && log.is_empty(), "{output}{log}");

    child.env("PJRT_NAMES_AND_LIBRARY_PATHS", format!("tpu:{}", broken.display()));
    assert!(refusal_of(&mut child).contains("invalid ELF header"));
}

#[test]
fn code_can_move_the_disk_cache_and_turn_it_off() {
    let mut child = in_child(|| {
        let x = jax::device_put(&array![1.0], &xla()).unwrap();
        jax::config::set_compilation_cache_dir(Some("chosen".into()));
        assert_close(&(&x * 3.0), &[3.0], 0.0);
        jax::config::set_compilation_cache_dir(None);
        assert_close(&(&x + 3.0), &[4.0], 0.0);
    });
    let root = tempfile::tempdir().unwrap();
    printed_by(child.env("JAX_COMPILATION_CACHE_DIR", "other").current_dir(&root));
    assert_eq!(root.path().join("chosen").read_dir().unwrap().count(), 1);
    assert!(!root.path().join("other").exists());
}

#[test]
fn the_disk_cache_is_private_and_survives_damage() {
    let mut child = in_child(|| {
        let x = jax::device_put(&array![1.0, 2.0], &xla()).unwrap();
        assert_close(&(x * 3.0), &[3.0, 6.0], 0.0);
    });
    let root = tempfile::tempdir().unwrap();
    let folder = root.path().join("not/made/yet");
    child.env("JAX_PLATFORMS", "cpu").env("JAX_COMPILATION_CACHE_DIR", &folder);
    assert_eq!(printed_by(&mut child).1, "");
    let entries = || Vec::from_iter(folder.read_dir().unwrap().map(|entry| entry.unwrap().path()));
    let [entry] = &entries()[..] else { panic!("{:?}", entries()) };
    let inode = || entry.metadata().unwrap().ino();
    assert_eq!([&folder, entry].map(|path| path.metadata().unwrap().mode() & 0o077), [0, 0]);

    let first = inode();
    assert_eq!(printed_by(&mut child).1, "");
    assert_eq!(inode(), first, "a hit writes nothing");

    let mut flipped = fs::read(entry).unwrap();
    *flipped.last_mut().unwrap() ^= 1;
    for damaged in [&flipped[..], &flipped[..100], &[]] {
        fs::write(entry, damaged).unwrap();
        assert!(printed_by(&mut child).1.contains("it is damaged"));
    }
    fs::set_permissions(entry, Permissions::from_mode(0o666)).unwrap();
    assert!(printed_by(&mut child).1.contains("another user could have written it"));
    assert_eq!(printed_by(&mut child).1, "");

    printed_by(child.env("XLA_FLAGS", "--xla_cpu_enable_fast_math=false"));
    assert_eq!(entries().len(), 2, "options are part of the key");
    assert!(printed_by(child.env("JAX_COMPILATION_CACHE_DIR", entry)).1.contains("cannot store"));

    child.env("HOME", root.path()).current_dir(&folder);
    assert!(printed_by(child.env("JAX_COMPILATION_CACHE_DIR", "gs://a/b")).1.contains("is off"));
    printed_by(child.env("JAX_COMPILATION_CACHE_DIR", "~/cache"));
    assert!(root.path().join("cache").is_dir() && entries().len() == 2);
}
