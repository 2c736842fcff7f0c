//! An open Kinect.

use std::ffi::{c_int, c_void};
use std::ptr::{self, NonNull};
use std::{fmt, slice};

use crate::context::{Context, checked};
use crate::ffi::{self, DevicePtr, Library};
use crate::packets::Assembler;
use crate::{Error, HEIGHT, MAX_TILT_DEG, WIDTH};

/// Which Kinect to open.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Selector {
    /// Its place among the Kinects on the bus, from zero. This can change when one is plugged in.
    Index(u8),
    /// Its serial number: the camera's on model 1414, and the audio device's on later ones.
    Serial(String),
}

impl fmt::Display for Selector {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Index(0) => write!(f, "camera"),
            Self::Index(index) => write!(f, "with index {index}"),
            Self::Serial(serial) => write!(f, "with serial number {serial}"),
        }
    }
}

/// Which parts of a Kinect to claim.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Parts {
    /// The camera alone, which works on every model.
    Camera = 2,
    /// The tilt motor and LED too. Models 1473 and 1517 need audio firmware for them.
    CameraAndMotor = 3,
}

/// What the LED shows.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[allow(missing_docs)]
pub enum Led {
    Off = 0,
    Green = 1,
    Red = 2,
    Yellow = 3,
}

/// The factory calibration that turns a device's raw values into distances.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct FactoryCalibration {
    /// The raw value's offset.
    pub const_shift: f64,
    /// From the projector to the infrared camera.
    pub baseline_cm: f32,
    /// The distance of the reference plane.
    pub reference_distance: f32,
    /// The size of a pixel on the reference plane.
    pub reference_pixel_size: f32,
}

/// One depth image, lent until the device is next used.
#[derive(Debug)]
pub struct DepthFrame<'a> {
    /// The device's 60 MHz clock, which wraps.
    pub ticks: u32,
    /// 11-bit disparities, row after row. Pixels whose USB packets were lost are [`crate::NO_READING`].
    pub raw: &'a [u16],
}

/// What the library and the callbacks write to. They run only inside calls made through `&mut KinectDevice`.
struct Inbox {
    raw: *mut u16,
    ticks: Option<u32>,
    assembler: Assembler,
}

/// Owns the [`Inbox`] and its pixels through raw pointers, since the library holds pointers to both.
struct OwnedInbox(NonNull<Inbox>);

impl OwnedInbox {
    fn new() -> Self {
        let raw = Box::into_raw(vec![0_u16; WIDTH * HEIGHT].into_boxed_slice()).cast();
        Self(NonNull::from(Box::leak(Box::new(Inbox { raw, ticks: None, assembler: Assembler::default() }))))
    }
}

impl Drop for OwnedInbox {
    fn drop(&mut self) {
        // SAFETY: both allocations were made by `new`, and the context that pointed to them is gone.
        unsafe {
            let inbox = Box::from_raw(self.0.as_ptr());
            drop(Box::from_raw(ptr::slice_from_raw_parts_mut(inbox.raw, WIDTH * HEIGHT)));
        }
    }
}

thread_local! {
    /// The inbox of the device whose call is under way. The depth callback is given no pointer of ours.
    static ACTIVE: std::cell::Cell<*mut Inbox> = const { std::cell::Cell::new(ptr::null_mut()) };
}

unsafe extern "C" fn on_depth(_: DevicePtr, _pixels: *mut c_void, ticks: u32) {
    // SAFETY: `ACTIVE` is null or a live inbox, to which no other reference exists during the call.
    if let Some(inbox) = unsafe { ACTIVE.get().as_mut() } {
        inbox.ticks = Some(ticks);
    }
}

unsafe extern "C" fn on_packet(frame: *mut c_void, data: *mut c_void, number: c_int, length: c_int, _: *mut c_void) {
    let (Ok(number), Ok(length)) = (usize::try_from(number), usize::try_from(length)) else { return };
    // SAFETY: as in `on_depth`. `frame` is the library's buffer for one packed 11-bit frame, and `data` is `length`
    // bytes of a separate USB buffer.
    unsafe {
        if let Some(inbox) = ACTIVE.get().as_mut() {
            inbox.assembler.place(&mut *frame.cast(), number, slice::from_raw_parts(data.cast(), length));
        }
    }
}

fn no_motor(cause: &str) -> Error {
    Error::Call { action: "use the motor", cause: cause.into() }
}

/// An open Kinect, with a library context of its own. It stays on the thread that opened it.
pub struct KinectDevice<'a> {
    raw: DevicePtr,
    serial: Option<String>,
    // Dropped in this order, because the library writes to the inbox until the context has shut down.
    context: Context<'a>,
    inbox: OwnedInbox,
}

impl<'a> KinectDevice<'a> {
    /// Opens a Kinect. It fails unless all the parts that are asked for work.
    pub fn open(library: &'a Library, selector: &Selector, parts: Parts) -> Result<Self, Error> {
        let context = Context::new(library, parts as c_int)?;
        let cameras = context.cameras()?;
        let index = match selector {
            Selector::Index(index) => (c_int::from(*index) < context.count()?).then_some(usize::from(*index)),
            Selector::Serial(wanted) => cameras.iter().position(|camera| camera.serial.as_ref() == Some(wanted)),
        };
        let index = index.ok_or_else(|| match selector {
            Selector::Serial(wanted) if cameras.iter().any(|camera| camera.serial.is_none()) => {
                Error::Unreadable(wanted.clone())
            }
            _ => Error::NotFound(selector.clone()),
        })?;
        let camera = cameras.into_iter().nth(index);
        let wants_motor = parts == Parts::CameraAndMotor;
        if wants_motor && camera.as_ref().is_some_and(|camera| camera.gets_foreign_motor) {
            return Err(no_motor("libfreenect would take another Kinect's motor for this one's"));
        }
        let mut raw = ptr::null_mut();
        // SAFETY: the context is live and `raw` is a valid place for the result, which is used only on success.
        checked("open the Kinect", || unsafe { (library.open_device)(context.raw, &mut raw, index as c_int) })?;
        let serial = camera.and_then(|camera| camera.serial);
        let mut device = Self { raw, serial, context, inbox: OwnedInbox::new() };
        if wants_motor {
            device.check_motor()?;
        }
        Ok(device)
    }

    /// Without a motor, the library's calls to it succeed and do nothing. Only one that answers reports gravity.
    fn check_motor(&mut self) -> Result<(), Error> {
        let (library, raw) = (self.context.library, self.raw);
        // SAFETY: the device is open.
        self.receiving(|_| checked("use the motor", || unsafe { (library.update_tilt_state)(raw) }))?;
        // SAFETY: the device is open, and the state is a part of it.
        let acceleration = unsafe { (*(library.get_tilt_state)(raw)).acceleration };
        if acceleration == [0; 3] {
            return Err(no_motor(
                "it does not answer; models 1473 and 1517 need access to their audio device, and its firmware in \
                 /usr/share/libfreenect/audios.bin",
            ));
        }
        Ok(())
    }

    /// The Kinect's serial number, where the library tells it.
    pub fn serial(&self) -> Option<&str> {
        self.serial.as_deref()
    }

    /// The device's own calibration, where the library tells it.
    pub fn calibration(&self) -> Option<FactoryCalibration> {
        let library = self.context.library;
        let (copy, destroy) = library.copy_registration.zip(library.destroy_registration)?;
        // SAFETY: the device is open.
        let mut registration = unsafe { copy(self.raw) };
        let calibration = FactoryCalibration {
            const_shift: registration.const_shift,
            baseline_cm: registration.dcmos_emitter_dist,
            reference_distance: registration.reference_distance,
            reference_pixel_size: registration.reference_pixel_size,
        };
        // SAFETY: the copy's tables are ours to free, once.
        unsafe { destroy(&mut registration) };
        Some(calibration)
    }

    /// Starts the depth stream, which runs until the device is dropped.
    pub fn start_depth(&mut self) -> Result<(), Error> {
        let (library, raw) = (self.context.library, self.raw);
        // SAFETY: this only looks in a table.
        let mode = unsafe { (library.find_depth_mode)(ffi::RESOLUTION_MEDIUM, ffi::DEPTH_11BIT) };
        if mode.bytes as usize != WIDTH * HEIGHT * size_of::<u16>() {
            return Err(Error::Call { action: "set the depth mode", cause: "the library has no 11-bit mode".into() });
        }
        // SAFETY: the device is open.
        checked("set the depth mode", || unsafe { (library.set_depth_mode)(raw, mode) })?;
        // SAFETY: the device is open, and the buffer holds a frame of this mode and outlives the context.
        unsafe {
            checked("set the depth buffer", || (library.set_depth_buffer)(raw, self.inbox.0.as_ref().raw.cast()))?;
            (library.set_depth_callback)(raw, on_depth);
            if let Some(set_callback) = library.set_depth_chunk_callback {
                set_callback(raw, on_packet);
            }
        }
        // SAFETY: the device is open.
        self.receiving(|_| checked("start the depth stream", || unsafe { (library.start_depth)(raw) })).map(drop)
    }

    /// Waits up to a second for USB events, and returns the newest frame that they completed.
    ///
    /// The driver queues about 32 ms of transfers, so call this at least that often.
    pub fn poll(&mut self) -> Result<Option<DepthFrame<'_>>, Error> {
        self.receiving(Context::pump)?;
        // SAFETY: no call is under way, and none can start while the frame borrows `self`.
        unsafe {
            let inbox = self.inbox.0.as_mut();
            let raw = slice::from_raw_parts(inbox.raw, WIDTH * HEIGHT);
            Ok(inbox.ticks.take().map(|ticks| DepthFrame { ticks, raw }))
        }
    }

    /// Tilts the sensor; positive looks up. It does nothing unless the motor was claimed.
    pub fn set_tilt(&mut self, degrees: f64) -> Result<(), Error> {
        let (set_tilt, raw) = (self.context.library.set_tilt_degs, self.raw);
        let degrees = degrees.clamp(-MAX_TILT_DEG, MAX_TILT_DEG);
        // SAFETY: the device is open.
        self.receiving(|_| checked("tilt the Kinect", || unsafe { set_tilt(raw, degrees) })).map(drop)
    }

    /// Sets the LED. It does nothing unless the motor was claimed.
    pub fn set_led(&mut self, led: Led) -> Result<(), Error> {
        let raw = self.raw;
        // SAFETY: the device is open.
        self.receiving(|context| checked("set the LED", || unsafe { (context.library.set_led)(raw, led as c_int) }))
            .map(drop)
    }

    /// Makes a call during which callbacks may run, as they may in any that waits for USB.
    fn receiving<T>(&mut self, call: impl FnOnce(&mut Context<'a>) -> T) -> T {
        ACTIVE.set(self.inbox.0.as_ptr());
        let result = call(&mut self.context);
        ACTIVE.set(ptr::null_mut());
        result
    }
}
