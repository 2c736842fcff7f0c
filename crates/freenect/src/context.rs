//! A libfreenect context, and the log from which failures get their cause.

use std::cell::RefCell;
use std::ffi::{CStr, c_char, c_int};
use std::ptr;
use std::time::Duration;

use crate::Error;
use crate::ffi::{self, ContextPtr, Library};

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
}

impl<'a> Context<'a> {
    pub fn new(library: &'a Library, subdevices: c_int) -> Result<Self, Error> {
        let mut raw = ptr::null_mut();
        // SAFETY: `raw` is a valid place for the result; a null USB context makes the library create its own.
        checked("start libusb", || unsafe { (library.init)(&mut raw, ptr::null_mut()) })?;
        // SAFETY: `raw` is a live context.
        unsafe {
            (library.set_log_callback)(raw, on_log);
            (library.set_log_level)(raw, ffi::LOG_WARNING);
            (library.select_subdevices)(raw, subdevices);
        }
        Ok(Self { library, raw })
    }

    pub fn count(&self) -> Result<c_int, Error> {
        // SAFETY: the context is live.
        checked("list USB devices", || unsafe { (self.library.num_devices)(self.raw) })
    }

    /// The serial numbers of the cameras that this user may open, in the order of their indices.
    pub fn serials(&self) -> Result<Vec<String>, Error> {
        let (Some(list), Some(free)) = (self.library.list_device_attributes, self.library.free_device_attributes)
        else {
            return Ok(Vec::new());
        };
        let mut first = ptr::null_mut();
        // SAFETY: the context is live and `first` is a valid place for the result.
        checked("list USB devices", || unsafe { list(self.raw, &mut first) })?;
        // SAFETY: the list ends in null, each node holds a C string, and all is copied before it is freed.
        unsafe {
            let nodes = std::iter::successors(first.as_ref(), |node| node.next.as_ref());
            let serials = nodes.map(|node| CStr::from_ptr(node.camera_serial).to_string_lossy().into_owned()).collect();
            free(first);
            Ok(serials)
        }
    }

    /// Handles USB events, which runs the devices' callbacks.
    pub fn pump(&mut self, timeout: Duration) -> Result<(), Error> {
        let mut timeout = libc::timeval { tv_sec: timeout.as_secs() as _, tv_usec: timeout.subsec_micros() as _ };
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
