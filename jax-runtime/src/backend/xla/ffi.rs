//! The structs of XLA's foreign function interface that a handler needs, from `xla/ffi/api/c_api.h`
//! and `pjrt_c_api_ffi_extension.h`. Those that XLA allocates are declared only as far as is read.

use std::ffi::{CStr, c_char, c_int, c_void};
use std::ptr;

use super::plugin::items;
use super::sys::{self, Handle};

/// The version of the interface that the handler is written against.
const VERSION: (c_int, c_int) = (0, 1);
const EXTENSION_METADATA: c_int = 1;
const ERROR_ABORTED: c_int = 10;

#[repr(C)]
pub struct Extension {
    base: sys::Extension,
    type_id_register: Handle,
    user_data_add: Handle,
    pub register_handler: unsafe extern "C" fn(*mut RegisterHandler) -> Handle,
}

#[repr(C)]
pub struct RegisterHandler {
    pub struct_size: usize,
    pub target_name: *const u8,
    pub target_name_size: usize,
    pub handler: unsafe extern "C" fn(*const CallFrame) -> Handle,
    pub platform_name: *const u8,
    pub platform_name_size: usize,
    pub traits: u32,
}

#[repr(C)]
pub struct CallFrame {
    struct_size: usize,
    extension_start: *const sys::Extension,
    api: *const Api,
    context: Handle,
    stage: c_int,
    pub operands: Buffers,
    pub results: Buffers,
    pub attributes: Attributes,
}

#[repr(C)]
pub struct Buffers {
    struct_size: usize,
    extension_start: Handle,
    size: i64,
    types: *const c_int,
    buffers: *const *const Buffer,
}

#[repr(C)]
struct Buffer {
    struct_size: usize,
    extension_start: Handle,
    dtype: c_int,
    data: *mut u8,
}

#[repr(C)]
pub struct Attributes {
    struct_size: usize,
    extension_start: Handle,
    size: i64,
    types: *const c_int,
    names: Handle,
    pub values: *const *const Scalar,
}

#[repr(C)]
pub struct Scalar {
    dtype: c_int,
    pub value: *const c_void,
}

#[repr(C)]
struct Api {
    struct_size: usize,
    extension_start: Handle,
    version: sys::Version,
    internal_api: Handle,
    error_create: unsafe extern "C" fn(*mut ErrorCreate) -> Handle,
    error_get_message: Handle,
    error_destroy: Handle,
    handler_register: Handle,
    stream_get: unsafe extern "C" fn(*mut StreamGet) -> Handle,
}

#[repr(C)]
struct StreamGet {
    struct_size: usize,
    extension_start: Handle,
    context: Handle,
    stream: Handle,
}

#[repr(C)]
struct ErrorCreate {
    struct_size: usize,
    extension_start: Handle,
    message: *const c_char,
    code: c_int,
}

#[repr(C)]
struct MetadataExtension {
    base: sys::Extension,
    metadata: *mut Metadata,
}

#[repr(C)]
struct Metadata {
    struct_size: usize,
    version: sys::Version,
    traits: u32,
}

// Only XLA makes a `CallFrame` or its `Buffers`, so the pointers in a borrowed one are valid.
impl CallFrame {
    /// If the frame only asks which version the handler is written against, answers it.
    pub fn answer_metadata_query(&self) -> bool {
        let extension = self.extension_start;
        // SAFETY: an extension of this type has this layout, and its metadata is there to be filled.
        unsafe {
            if extension.is_null() || (*extension).r#type != EXTENSION_METADATA {
                return false;
            }
            let metadata = (*extension.cast::<MetadataExtension>()).metadata;
            let (major_version, minor_version) = VERSION;
            (*metadata).version =
                sys::Version { major_version, minor_version, ..Default::default() };
            (*metadata).traits = 0;
        }
        true
    }

    /// The stream that a GPU runs the program on, or an error for the handler to return.
    pub fn stream(&self) -> Result<Handle, Handle> {
        let mut arguments = StreamGet {
            struct_size: size_of::<StreamGet>(),
            extension_start: ptr::null_mut(),
            context: self.context,
            stream: ptr::null_mut(),
        };
        // SAFETY: the context is this call's.
        let error = unsafe { ((*self.api).stream_get)(&raw mut arguments) };
        if error.is_null() { Ok(arguments.stream) } else { Err(error) }
    }

    /// An error for the handler to return.
    pub fn error(&self, message: &CStr) -> Handle {
        let mut arguments = ErrorCreate {
            struct_size: size_of::<ErrorCreate>(),
            extension_start: ptr::null_mut(),
            message: message.as_ptr(),
            code: ERROR_ABORTED,
        };
        // SAFETY: the function copies the message.
        unsafe { ((*self.api).error_create)(&raw mut arguments) }
    }
}

impl Buffers {
    /// Where each buffer's elements are.
    pub fn data(&self) -> impl Iterator<Item = *mut u8> {
        // SAFETY: XLA lists `size` buffers.
        unsafe { items(self.buffers, self.size as usize).iter().map(|&buffer| (*buffer).data) }
    }
}
