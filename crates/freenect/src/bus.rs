//! The Kinects on the bus, in the order of libfreenect's indices, read through libusb.
//!
//! libfreenect's own list leaves out a camera that cannot be opened, but its indices count one. Going by that list
//! would open the wrong Kinect.

use std::ffi::{c_int, c_void};
use std::{ptr, slice};

use crate::Error;

const MICROSOFT: u16 = 0x045e;
const CAMERAS: [u16; 2] = [0x02ae, 0x02bf];
const MOTORS: [u16; 1] = [0x02b0];
const AUDIO_DEVICES: [u16; 4] = [0x02ad, 0x02be, 0x02bb, 0x02c3];
/// The camera's product and release numbers on model 1414. Later models work their motor through the audio device.
const FIRST_MODEL: (u16, u16) = (0x02ae, 0x010b);

type Pointer = *mut c_void;

/// `libusb_device_descriptor`
#[repr(C)]
#[derive(Default)]
struct Descriptor {
    _header: [u8; 8],
    vendor: u16,
    product: u16,
    release: u16,
    _name_indices: [u8; 2],
    serial_index: u8,
    _configurations: u8,
}

/// One Kinect.
pub(crate) struct AttachedKinect {
    /// `None` if this user cannot read it.
    pub serial: Option<String>,
    /// libfreenect takes the motor that has the camera's index among the motors, which may be another Kinect's.
    pub gets_foreign_motor: bool,
}

/// One USB device of a Kinect, valid while the list that it came from is.
struct ListedDevice {
    raw: Pointer,
    /// A Kinect has a hub inside, which all its parts share.
    hub: Pointer,
    descriptor: Descriptor,
}

/// The functions of the libusb that libfreenect uses.
pub(crate) struct Usb {
    init: unsafe extern "C" fn(*mut Pointer) -> c_int,
    exit: unsafe extern "C" fn(Pointer),
    get_device_list: unsafe extern "C" fn(Pointer, *mut *mut Pointer) -> isize,
    free_device_list: unsafe extern "C" fn(*mut Pointer, c_int),
    get_device_descriptor: unsafe extern "C" fn(Pointer, *mut Descriptor) -> c_int,
    get_parent: unsafe extern "C" fn(Pointer) -> Pointer,
    open: unsafe extern "C" fn(Pointer, *mut Pointer) -> c_int,
    close: unsafe extern "C" fn(Pointer),
    get_string_descriptor_ascii: unsafe extern "C" fn(Pointer, u8, *mut u8, c_int) -> c_int,
}

impl Usb {
    /// `None` for a library that does not use libusb, such as fakenect.
    pub fn of(freenect: &libloading::Library) -> Option<Self> {
        let program = libloading::Library::from(libloading::os::unix::Library::this());
        macro_rules! function {
            ($name:literal) => {{
                // SAFETY: the signatures are those of `libusb.h`, and libfreenect keeps the code mapped. As for
                // libfreenect's own calls, a function that the program already has comes first.
                let found = unsafe { freenect.get($name).map(|own| program.get($name).unwrap_or(own)) };
                *found.ok()?
            }};
        }
        Some(Self {
            init: function!("libusb_init"),
            exit: function!("libusb_exit"),
            get_device_list: function!("libusb_get_device_list"),
            free_device_list: function!("libusb_free_device_list"),
            get_device_descriptor: function!("libusb_get_device_descriptor"),
            get_parent: function!("libusb_get_parent"),
            open: function!("libusb_open"),
            close: function!("libusb_close"),
            get_string_descriptor_ascii: function!("libusb_get_string_descriptor_ascii"),
        })
    }
}

/// A libusb context. libfreenect is given the same one, so that both see the devices in one order.
pub(crate) struct Bus<'a> {
    usb: &'a Usb,
    pub raw: Pointer,
}

impl<'a> Bus<'a> {
    pub fn new(usb: &'a Usb) -> Result<Self, Error> {
        let mut raw = ptr::null_mut();
        // SAFETY: `raw` is a valid place for the result.
        crate::context::checked("start libusb", || unsafe { (usb.init)(&mut raw) })?;
        Ok(Self { usb, raw })
    }

    pub fn cameras(&self) -> Result<Vec<AttachedKinect>, Error> {
        let mut list = ptr::null_mut();
        // SAFETY: the context is live and `list` is a valid place for the result.
        let count = unsafe { (self.usb.get_device_list)(self.raw, &mut list) };
        let count = usize::try_from(count)
            .map_err(|_| Error::Call { action: "list USB devices", cause: format!("error {count}") })?;
        // SAFETY: the list has this many devices.
        let devices = unsafe { slice::from_raw_parts(list, count) };
        let parts: Vec<_> = devices.iter().filter_map(|&device| self.part(device)).collect();
        let cameras = of_kind(&parts, &CAMERAS).enumerate();
        let cameras = cameras.map(|(index, camera)| self.describe(camera, index, &parts)).collect();
        // SAFETY: no part is used again.
        unsafe { (self.usb.free_device_list)(list, 1) };
        Ok(cameras)
    }

    fn part(&self, raw: Pointer) -> Option<ListedDevice> {
        let mut descriptor = Descriptor::default();
        // SAFETY: the device is in a live list, and `descriptor` has the library's layout.
        let (status, hub) =
            unsafe { ((self.usb.get_device_descriptor)(raw, &mut descriptor), (self.usb.get_parent)(raw)) };
        (status >= 0 && descriptor.vendor == MICROSOFT).then_some(ListedDevice { raw, hub, descriptor })
    }

    fn describe(&self, camera: &ListedDevice, index: usize, parts: &[ListedDevice]) -> AttachedKinect {
        let serial = match self.serial(camera) {
            Some(serial) if is_blank_serial(&serial) => {
                let audio = of_kind(parts, &AUDIO_DEVICES).find(|audio| audio.hub == camera.hub);
                audio.and_then(|audio| self.serial(audio))
            }
            serial => serial,
        };
        let is_first_model = (camera.descriptor.product, camera.descriptor.release) == FIRST_MODEL;
        let motor = of_kind(parts, if is_first_model { &MOTORS } else { &AUDIO_DEVICES }).nth(index);
        AttachedKinect { serial, gets_foreign_motor: motor.is_some_and(|motor| motor.hub != camera.hub) }
    }

    fn serial(&self, part: &ListedDevice) -> Option<String> {
        let mut handle = ptr::null_mut();
        let mut text = [0; u8::MAX as usize];
        let index = part.descriptor.serial_index;
        // SAFETY: the device is in a live list, the handle is used only while it is open, and `text` has this length.
        let length = unsafe {
            if index == 0 || (self.usb.open)(part.raw, &mut handle) < 0 {
                return None;
            }
            let length = (self.usb.get_string_descriptor_ascii)(handle, index, text.as_mut_ptr(), u8::MAX.into());
            (self.usb.close)(handle);
            length
        };
        Some(String::from_utf8_lossy(text.get(..usize::try_from(length).ok()?)?).into_owned())
    }
}

impl Drop for Bus<'_> {
    fn drop(&mut self) {
        // SAFETY: the context is live, and is not used again.
        unsafe { (self.usb.exit)(self.raw) };
    }
}

fn of_kind<'a>(parts: &'a [ListedDevice], products: &'a [u16]) -> impl Iterator<Item = &'a ListedDevice> {
    parts.iter().filter(|part| products.contains(&part.descriptor.product))
}

/// Whether this is the row of zeros that the cameras of models 1473 and 1517 give. Such a Kinect goes by the serial
/// number of its audio device.
pub fn is_blank_serial(serial: &str) -> bool {
    serial.bytes().all(|digit| digit == b'0')
}
