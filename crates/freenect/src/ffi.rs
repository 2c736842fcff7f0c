//! libfreenect's C types and functions, as in `libfreenect.h` and `libfreenect_registration.h`.

use std::error::Error as _;
use std::ffi::{c_char, c_int, c_void};
use std::path::Path;

use crate::Error;
use crate::bus::Usb;

/// Debian's name comes first.
const NAMES: [&str; 4] = ["libfreenect.so.0.5", "libfreenect.so.0", "libfreenect.so.0.6", "libfreenect.so"];

pub(crate) const RESOLUTION_MEDIUM: c_int = 1;
pub(crate) const DEPTH_11BIT: c_int = 0;
pub(crate) const LOG_WARNING: c_int = 2;
pub(crate) const USB_INTERRUPTED: c_int = -10;

pub(crate) type ContextPtr = *mut c_void;
pub(crate) type DevicePtr = *mut c_void;

#[repr(C)]
pub(crate) struct FrameMode {
    reserved: u32,
    resolution: c_int,
    format: c_int,
    pub bytes: i32,
    width: i16,
    height: i16,
    data_bits_per_pixel: i8,
    padding_bits_per_pixel: i8,
    framerate: i8,
    is_valid: i8,
}

#[repr(C)]
pub(crate) struct Registration {
    reg_info: [i32; 29],
    reg_pad_info: [u16; 3],
    pub dcmos_emitter_dist: f32,
    dcmos_rcmos_dist: f32,
    pub reference_distance: f32,
    pub reference_pixel_size: f32,
    pub const_shift: f64,
    tables: [*mut c_void; 3],
}

#[repr(C)]
pub(crate) struct TiltState {
    pub acceleration: [i16; 3],
    angle: i8,
    status: c_int,
}

/// A `struct timeval`, whose two fields have 32 or 64 bits each, as the system's libusb was built: on armhf, Debian 12
/// has the first and Debian 13 the second. On a little-endian machine a whole number of seconds reads the same in both.
#[repr(C)]
pub(crate) struct Timeval([i64; 2]);

impl Timeval {
    pub const ONE_SECOND: Self = Self([1, 0]);
}

#[cfg(target_pointer_width = "64")]
const _: () = {
    assert!(size_of::<FrameMode>() == 24 && size_of::<Registration>() == 176);
    assert!(std::mem::offset_of!(Registration, dcmos_emitter_dist) == 124);
    assert!(std::mem::offset_of!(Registration, const_shift) == 144);
};

type LogCallback = unsafe extern "C" fn(ContextPtr, c_int, *const c_char);
type DepthCallback = unsafe extern "C" fn(DevicePtr, *mut c_void, u32);
type ChunkCallback = unsafe extern "C" fn(*mut c_void, *mut c_void, c_int, c_int, *mut c_void);

/// Declares [`Library`] with one field per function. Debian's fakenect lacks the optional ones.
macro_rules! functions {
    (
        required { $(fn $name:ident($($arg:ty),*) $(-> $ret:ty)?;)* }
        optional { $(fn $opt:ident($($opt_arg:ty),*) $(-> $opt_ret:ty)?;)* }
    ) => {
        /// libfreenect, loaded into this process.
        pub struct Library {
            $(pub(crate) $name: unsafe extern "C" fn($($arg),*) $(-> $ret)?,)*
            $(pub(crate) $opt: Option<unsafe extern "C" fn($($opt_arg),*) $(-> $opt_ret)?>,)*
            pub(crate) usb: Option<Usb>,
            _loaded: libloading::Library,
        }

        impl Library {
            fn bind(loaded: libloading::Library) -> Result<Self, libloading::Error> {
                // SAFETY: the signatures are those of the headers, and `_loaded` keeps the code mapped.
                unsafe {
                    Ok(Self {
                        $($name: *loaded.get(concat!("freenect_", stringify!($name)))?,)*
                        $($opt: loaded.get(concat!("freenect_", stringify!($opt))).ok().map(|symbol| *symbol),)*
                        usb: Usb::of(&loaded),
                        _loaded: loaded,
                    })
                }
            }
        }
    };
}

functions! {
    required {
        fn init(*mut ContextPtr, *mut c_void) -> c_int;
        fn shutdown(ContextPtr) -> c_int;
        fn set_log_level(ContextPtr, c_int);
        fn set_log_callback(ContextPtr, LogCallback);
        fn select_subdevices(ContextPtr, c_int);
        fn num_devices(ContextPtr) -> c_int;
        fn process_events_timeout(ContextPtr, *mut Timeval) -> c_int;
        fn open_device(ContextPtr, *mut DevicePtr, c_int) -> c_int;
        fn find_depth_mode(c_int, c_int) -> FrameMode;
        fn set_depth_mode(DevicePtr, FrameMode) -> c_int;
        fn set_depth_buffer(DevicePtr, *mut c_void) -> c_int;
        fn set_depth_callback(DevicePtr, DepthCallback);
        fn start_depth(DevicePtr) -> c_int;
        fn set_tilt_degs(DevicePtr, f64) -> c_int;
        fn update_tilt_state(DevicePtr) -> c_int;
        fn get_tilt_state(DevicePtr) -> *const TiltState;
        fn set_led(DevicePtr, c_int) -> c_int;
    }
    optional {
        fn copy_registration(DevicePtr) -> Registration;
        fn destroy_registration(*mut Registration) -> c_int;
        fn set_depth_chunk_callback(DevicePtr, ChunkCallback);
    }
}

impl Library {
    /// Loads the library at `path`, or else the system's.
    ///
    /// The file is trusted to be libfreenect, as any library that a program links to is trusted.
    pub fn load(path: Option<&Path>) -> Result<Self, Error> {
        // SAFETY: libfreenect runs no code when it is loaded or unloaded.
        let open = |path: &Path| unsafe { libloading::Library::new(path.as_os_str()) }.and_then(Self::bind);
        let loaded = match path {
            Some(path) => open(path),
            None => open(NAMES[0].as_ref())
                .or_else(|error| NAMES[1..].iter().find_map(|name| open(name.as_ref()).ok()).ok_or(error)),
        };
        loaded.map_err(|error| Error::Load(error.source().map_or_else(|| error.to_string(), ToString::to_string)))
    }
}
