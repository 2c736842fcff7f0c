//! A libfreenect context, and the log from which failures get their cause.

use std::cell::RefCell;
use std::ffi::{CStr, c_char, c_int};
use std::ptr;

use crate::Error;
use crate::bus::{AttachedKinect, Bus};
use crate::ffi::{self, ContextPtr, Library, Timeval};

thread_local! {
    /// The first message logged during the present call: the cause, where later ones are its consequences.
    static FIRST_MESSAGE: RefCell<Option<String>> = const { RefCell::new(None) };
}

unsafe extern "C" fn on_log(_: ContextPtr, _level: c_int, message: *const c_char) {
    // SAFETY: the library passes a C string that lasts for this call.
    let message = unsafe { CStr::from_ptr(message) }.to_string_lossy();
    // The log is gone if a device is dropped while its thread ends.
    let _ = FIRST_MESSAGE.try_with(|first| {
        first.borrow_mut().get_or_insert_with(|| message.trim().to_owned());
    });
}

/// Makes a call whose negative results are failures.
pub(crate) fn checked(action: &'static str, call: impl FnOnce() -> c_int) -> Result<c_int, Error> {
    FIRST_MESSAGE.take();
    match call() {
        code @ 0.. => Ok(code),
        code => Err(Error::Call { action, cause: FIRST_MESSAGE.take().unwrap_or_else(|| format!("error {code}")) }),
    }
}

/// Dropping it stops and closes its devices, including one that failed half way through opening.
pub(crate) struct Context<'a> {
    pub library: &'a Library,
    pub raw: ContextPtr,
    bus: Option<Bus<'a>>,
}

impl<'a> Context<'a> {
    pub fn new(library: &'a Library, subdevices: c_int) -> Result<Self, Error> {
        let bus = library.usb.as_ref().map(Bus::new).transpose()?;
        let usb_context = bus.as_ref().map_or(ptr::null_mut(), |bus| bus.raw);
        let mut raw = ptr::null_mut();
        // SAFETY: `raw` is a valid place for the result, and the USB context is null or outlives the library's.
        checked("start libfreenect", || unsafe { (library.init)(&mut raw, usb_context) })?;
        // SAFETY: `raw` is a live context.
        unsafe {
            (library.set_log_callback)(raw, on_log);
            (library.set_log_level)(raw, ffi::LOG_WARNING);
            (library.select_subdevices)(raw, subdevices);
        }
        Ok(Self { library, raw, bus })
    }

    pub fn count(&self) -> Result<c_int, Error> {
        // SAFETY: the context is live.
        checked("list USB devices", || unsafe { (self.library.num_devices)(self.raw) })
    }

    /// The Kinects in the order of their indices, or none if the library has no bus.
    pub fn cameras(&self) -> Result<Vec<AttachedKinect>, Error> {
        self.bus.as_ref().map_or(Ok(Vec::new()), Bus::cameras)
    }

    /// Waits up to a second for USB events and handles them, which runs the devices' callbacks.
    pub fn pump(&mut self) -> Result<(), Error> {
        let mut timeout = Timeval::ONE_SECOND;
        // SAFETY: the context is live and `timeout` outlasts the call.
        let pump = || match unsafe { (self.library.process_events_timeout)(self.raw, &mut timeout) } {
            ffi::USB_INTERRUPTED => 0,
            code => code,
        };
        checked("read from the Kinect", pump).map(drop)
    }
}

impl Drop for Context<'_> {
    fn drop(&mut self) {
        // SAFETY: the context is live, and is not used again.
        unsafe { (self.library.shutdown)(self.raw) };
    }
}
