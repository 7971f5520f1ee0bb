//! The part of `pjrt_c_api.h` that this crate uses, with the header's field names.
//!
//! Every function takes one struct of arguments and results that begins with its own size, and the
//! header only ever appends fields and functions. A test checks each layout against the header.

use std::ffi::{c_int, c_void};

pub const MAJOR_VERSION: c_int = 0;
/// The oldest minor version accepted. Every function below had its place in the table by then.
pub const OLDEST_MINOR_VERSION: c_int = 54;

pub const EXTENSION_FFI: c_int = 5;
pub const ERROR_RESOURCE_EXHAUSTED: c_int = 8;
pub const NAMED_VALUE_INT64: c_int = 1;
pub const NAMED_VALUE_BOOL: c_int = 4;
pub const HOST_BUFFER_IMMUTABLE_ZERO_COPY: c_int = 2;

/// A pointer to an object that only the plugin looks into.
pub type Handle = *mut c_void;

/// The arguments of one function of the API.
///
/// # Safety
///
/// Entry `INDEX` of the function table must take a pointer to `Self`.
pub unsafe trait Arguments {
    const INDEX: usize;
}

/// Defines structs that begin with the common header. `Default` sets their size and zeroes the rest.
macro_rules! structs {
    ($($name:ident $c_name:literal $(at $index:literal)? { $($field:ident: $ty:ty),* $(,)? })*) => {
        $(
            #[repr(C)]
            pub struct $name {
                pub struct_size: usize,
                pub extension_start: *const Extension,
                $(pub $field: $ty,)*
            }

            impl Default for $name {
                fn default() -> Self {
                    Self {
                        struct_size: size_of::<Self>(),
                        extension_start: std::ptr::null(),
                        $($field: Default::default(),)*
                    }
                }
            }

            // SAFETY: `layouts_match_the_header` checks the index and the fields.
            $(unsafe impl Arguments for $name {
                const INDEX: usize = $index;
            })?
        )*

        #[cfg(all(test, target_os = "linux"))]
        const LAYOUTS: &[tests::Layout] = &[$(tests::Layout {
            name: $c_name,
            index: &[$($index)?],
            size: size_of::<$name>(),
            fields: &[$((stringify!($field), std::mem::offset_of!($name, $field), size_of::<$ty>())),*],
        }),*];
    };
}

#[repr(C)]
pub struct Extension {
    pub struct_size: usize,
    pub r#type: c_int,
    pub next: *const Extension,
}

structs! {
    // The table of functions follows this struct.
    Api "PJRT_Api" { pjrt_api_version: Version }
    Version "PJRT_Api_Version" { major_version: c_int, minor_version: c_int }
    // A boolean is the first byte of the union that `int64_value` stands for.
    NamedValue "PJRT_NamedValue" {
        name: *const u8, name_size: usize, r#type: c_int, int64_value: i64, value_size: usize,
    }
    Program "PJRT_Program" {
        code: *const u8, code_size: usize, format: *const u8, format_size: usize,
    }
    ExecuteOptions "PJRT_ExecuteOptions" {
        send_callbacks: Handle, recv_callbacks: Handle, num_send_ops: usize, num_recv_ops: usize,
        launch_id: c_int,
        non_donatable_input_indices: *const i64, num_non_donatable_input_indices: usize,
        context: Handle, call_location: *const u8,
        num_tasks: usize, task_ids: *mut c_int, incarnation_ids: *mut i64,
    }
    // Type 0 selects the `tiled` member of a union.
    MemoryLayout "PJRT_Buffer_MemoryLayout" { tiled: TiledLayout, r#type: c_int }
    TiledLayout "PJRT_Buffer_MemoryLayout_Tiled" {
        minor_to_major: *const i64, minor_to_major_size: usize,
        tile_dims: *const i64, tile_dim_sizes: *const usize, num_tiles: usize,
    }

    ErrorDestroy "PJRT_Error_Destroy" at 0 { error: Handle }
    ErrorMessage "PJRT_Error_Message" at 1 { error: Handle, message: *const u8, message_size: usize }
    ErrorGetCode "PJRT_Error_GetCode" at 2 { error: Handle, code: c_int }
    PluginInitialize "PJRT_Plugin_Initialize" at 3 {}

    EventDestroy "PJRT_Event_Destroy" at 5 { event: Handle }
    EventAwait "PJRT_Event_Await" at 8 { event: Handle }
    EventOnReady "PJRT_Event_OnReady" at 9 {
        event: Handle,
        callback: Option<unsafe extern "C" fn(error: Handle, user_arg: *mut c_void)>,
        user_arg: *mut c_void,
    }

    ClientCreate "PJRT_Client_Create" at 10 {
        create_options: *const NamedValue, num_options: usize,
        kv_get_callback: Handle, kv_get_user_arg: Handle,
        kv_put_callback: Handle, kv_put_user_arg: Handle,
        client: Handle,
        kv_try_get_callback: Handle, kv_try_get_user_arg: Handle,
    }
    ClientPlatformName "PJRT_Client_PlatformName" at 12 {
        client: Handle, platform_name: *const u8, platform_name_size: usize,
    }
    ClientPlatformVersion "PJRT_Client_PlatformVersion" at 14 {
        client: Handle, platform_version: *const u8, platform_version_size: usize,
    }
    ClientAddressableDevices "PJRT_Client_AddressableDevices" at 16 {
        client: Handle, addressable_devices: *const Handle, num_addressable_devices: usize,
    }
    ClientCompile "PJRT_Client_Compile" at 20 {
        client: Handle, program: *const Program,
        compile_options: *const u8, compile_options_size: usize,
        executable: Handle,
    }
    ClientBufferFromHostBuffer "PJRT_Client_BufferFromHostBuffer" at 22 {
        client: Handle, data: *const u8, r#type: c_int, dims: *const i64, num_dims: usize,
        byte_strides: *const i64, num_byte_strides: usize, host_buffer_semantics: c_int,
        device: Handle, memory: Handle, device_layout: *mut MemoryLayout,
        done_with_host_buffer: Handle, buffer: Handle,
    }

    DeviceDescriptionId "PJRT_DeviceDescription_Id" at 23 { device_description: Handle, id: c_int }
    DeviceDescriptionKind "PJRT_DeviceDescription_Kind" at 26 {
        device_description: Handle, device_kind: *const u8, device_kind_size: usize,
    }
    DeviceGetDescription "PJRT_Device_GetDescription" at 29 {
        device: Handle, device_description: Handle,
    }

    ExecutableDestroy "PJRT_Executable_Destroy" at 40 { executable: Handle }
    ExecutableOptimizedProgram "PJRT_Executable_OptimizedProgram" at 48 {
        executable: Handle, program: *mut Program,
    }
    ExecutableSerialize "PJRT_Executable_Serialize" at 49 {
        executable: Handle, serialized_bytes: *const u8, serialized_bytes_size: usize,
        serialized_executable: Handle,
        serialized_executable_deleter: Option<unsafe extern "C" fn(Handle)>,
    }
    ExecutableDeserializeAndLoad "PJRT_Executable_DeserializeAndLoad" at 56 {
        client: Handle, serialized_executable: *const u8, serialized_executable_size: usize,
        loaded_executable: Handle,
        overridden_serialized_compile_options: *const u8,
        overridden_serialized_compile_options_size: usize,
    }

    ExecutableGetCompiledMemoryStats "PJRT_Executable_GetCompiledMemoryStats" at 96 {
        executable: Handle,
        generated_code_size_in_bytes: i64, argument_size_in_bytes: i64, output_size_in_bytes: i64,
        alias_size_in_bytes: i64, temp_size_in_bytes: i64,
        host_generated_code_size_in_bytes: i64, host_argument_size_in_bytes: i64,
        host_output_size_in_bytes: i64, host_alias_size_in_bytes: i64, host_temp_size_in_bytes: i64,
        peak_memory_in_bytes: i64,
    }

    LoadedExecutableDestroy "PJRT_LoadedExecutable_Destroy" at 50 { executable: Handle }
    LoadedExecutableGetExecutable "PJRT_LoadedExecutable_GetExecutable" at 51 {
        loaded_executable: Handle, executable: Handle,
    }
    LoadedExecutableExecute "PJRT_LoadedExecutable_Execute" at 55 {
        executable: Handle, options: *mut ExecuteOptions,
        argument_lists: *const *const Handle, num_devices: usize, num_args: usize,
        output_lists: *const *mut Handle, device_complete_events: *mut Handle,
        execute_device: Handle,
    }

    BufferDestroy "PJRT_Buffer_Destroy" at 58 { buffer: Handle }
    BufferToHostBuffer "PJRT_Buffer_ToHostBuffer" at 70 {
        src: Handle, host_layout: *mut MemoryLayout, dst: *mut u8, dst_size: usize, event: Handle,
    }
    BufferReadyEvent "PJRT_Buffer_ReadyEvent" at 72 { buffer: Handle, event: Handle }
}

/// The `PJRT_Buffer_Type` of a dtype.
pub fn buffer_type(dtype: crate::DType) -> c_int {
    use crate::DType::*;
    let in_order = [Bool, I8, I16, I32, I64, U8, U16, U32, U64, F16, F32, F64, BF16, C64, C128];
    1 + in_order.iter().position(|&other| other == dtype).expect("every dtype is listed") as c_int
}

#[cfg(all(test, target_os = "linux"))]
mod tests {
    use std::process::Command;

    use super::*;

    pub struct Layout {
        pub name: &'static str,
        /// The place in the function table, for a struct of arguments.
        pub index: &'static [usize],
        pub size: usize,
        /// The name, offset and size of each field.
        pub fields: &'static [(&'static str, usize, usize)],
    }

    /// Has the C compiler, which Rust needs as its linker, evaluate each claim about the header.
    #[test]
    fn layouts_match_the_header() {
        let mut claims = vec![
            format!("PJRT_API_MAJOR == {MAJOR_VERSION}"),
            format!("PJRT_Extension_Type_FFI == {EXTENSION_FFI}"),
            format!("PJRT_Error_Code_RESOURCE_EXHAUSTED == {ERROR_RESOURCE_EXHAUSTED}"),
            format!("PJRT_NamedValue_kInt64 == {NAMED_VALUE_INT64}"),
            format!("PJRT_NamedValue_kBool == {NAMED_VALUE_BOOL}"),
            format!(
                "PJRT_HostBufferSemantics_kImmutableZeroCopy == {HOST_BUFFER_IMMUTABLE_ZERO_COPY}"
            ),
            format!("sizeof(PJRT_Extension_Base) == {}", size_of::<Extension>()),
        ];
        for &Layout { name, index, size, fields } in LAYOUTS {
            let mut ty = name.to_owned();
            if let [index] = index {
                let offset = size_of::<Api>() + index * size_of::<Handle>();
                claims.push(format!("offsetof(PJRT_Api, {name}) == {offset}"));
                ty += "_Args";
            }
            if name != "PJRT_Api" {
                claims.push(format!("sizeof({ty}) == {size}"));
            }
            for (field, offset, size) in fields {
                let field = field.trim_start_matches("r#");
                claims.push(format!("offsetof({ty}, {field}) == {offset}"));
                claims.push(format!("sizeof((({ty}*)0)->{field}) == {size}"));
            }
        }
        let source = tempfile::NamedTempFile::with_suffix(".c").unwrap();
        let checks = claims.iter().map(|claim| format!("_Static_assert({claim}, \"{claim}\");\n"));
        std::fs::write(&source, checks.collect::<String>()).unwrap();
        let header = jax_workspace::xla_plugin().with_file_name("include/pjrt_c_api.h");
        let mut compiler = Command::new("cc");
        compiler.args(["-fsyntax-only", "-include"]).arg(header).arg(source.path());
        let output = compiler.output().unwrap();
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    }
}
