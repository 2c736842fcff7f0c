// Stands in for libusb, so that the real libfreenect sees Kinects that stream a recording and fail on demand.
//
// Preload it, and point KINECT_RIG at a folder. These files in it steer the device while it runs:
//   bus     a word for each Kinect, in order; one 1414 if absent. A word is its model, 1414 or 1473, followed by any of
//           "+denied" (it cannot be opened), "+no-audio" (its audio device cannot) and "+firmware" (that has its own).
//           Their serial numbers are RIG0000000000001 and so on. It is read once by each process.
//   room    frames that play in a loop, each packed at 11 bits a pixel as on the wire
//   walk    frames that play once, as soon as the file appears; it is removed when they start
//   fault   the name of the present fault (see FAULT_NAMES); absent or empty when the device is healthy
// It reports in four more:
//   met     the name of a fault, each time that the driver meets it while starting
//   claimed the number, from 1, of each Kinect whose camera is claimed
//   motor   a line for each LED or tilt command
//   sent    a line for each frame of a walk: the ticks since the stream's first frame, and the Unix time of its sending

#include <fcntl.h>
#include <libusb-1.0/libusb.h>
#include <limits.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

enum {
    FRAME_BYTES = 640 * 480 * 11 / 8,
    HEADER_BYTES = 12,
    PAYLOAD_BYTES = 1748,
    PACKETS = (FRAME_BYTES + PAYLOAD_BYTES - 1) / PAYLOAD_BYTES,
    TICKS_PER_FRAME = 2002155,
    FRAME_NS = 33369250,
    FIRST_LOST_PACKET = 100,
    MAX_TRANSFERS = 64,
    MAX_KINECTS = 4,
    GRAVITY_COUNTS = 819,
};

typedef enum {
    HEALTHY,
    UNPLUGGED,
    QUIET,
    REFUSED,
    UNANSWERED,
    BAD_CALIBRATION,
    LOSE_FIVE,
    LOSE_SIX,
    CRASH,
    DENIED,
    NO_MOTOR,
    STUCK_CLOSING,
    FAULTS
} Fault;

static const char *const FAULT_NAMES[FAULTS] = {
    "",         "unplugged", "quiet",  "refused",  "unanswered",    "bad-calibration",
    "lose-five", "lose-six",  "crash", "denied", "no-motor", "stuck-closing",
};

// ---- The rig's folder

static const char *rig_path(const char *name) {
    static char path[PATH_MAX];
    const char *folder = getenv("KINECT_RIG");
    snprintf(path, sizeof path, "%s/%s", folder ? folder : ".", name);
    return path;
}

static Fault fault;

static Fault read_fault(void) {
    char name[32] = "";
    int file = open(rig_path("fault"), O_RDONLY);
    if (file >= 0) {
        if (read(file, name, sizeof name - 1) < 0) name[0] = 0;
        close(file);
    }
    name[strcspn(name, "\n")] = 0;
    for (fault = FAULTS - 1; fault != HEALTHY && strcmp(name, FAULT_NAMES[fault]) != 0; fault--) {}
    return fault;
}

__attribute__((format(printf, 2, 3))) static void report(const char *name, const char *format, ...) {
    FILE *file = fopen(rig_path(name), "a");
    if (!file) return;
    va_list values;
    va_start(values, format);
    vfprintf(file, format, values);
    va_end(values);
    fclose(file);
}

static bool meets(Fault wanted) {
    if (fault == wanted) report("met", "%s\n", FAULT_NAMES[fault]);
    return fault == wanted;
}

typedef struct {
    uint8_t *bytes;
    size_t frames, next;
} Reel;

static bool load_reel(Reel *reel, const char *name) {
    int file = open(rig_path(name), O_RDONLY);
    if (file < 0) return false;
    struct stat about;
    void *bytes = fstat(file, &about) == 0 ? mmap(NULL, about.st_size, PROT_READ, MAP_SHARED, file, 0) : MAP_FAILED;
    close(file);
    if (bytes == MAP_FAILED) return false;
    if (reel->bytes) munmap(reel->bytes, reel->frames * FRAME_BYTES);
    *reel = (Reel){bytes, about.st_size / FRAME_BYTES, 0};
    return true;
}

// ---- The bus

enum { CAMERA = 0x02ae, AUDIO = 0x02ad, MOTOR = 0x02b0 };

typedef struct Kinect Kinect;

struct libusb_device {
    uint16_t product;
    Kinect *kinect;
};

struct Kinect {
    int number;
    bool is_1473, denied, audio_denied, has_firmware;
    libusb_device hub, camera, audio, motor;
};

static Kinect kinects[MAX_KINECTS];
static int kinect_count;

static void plug_in(const char *word) {
    Kinect *kinect = &kinects[kinect_count++];
    *kinect = (Kinect){
        .number = kinect_count,
        .is_1473 = strstr(word, "1473"),
        .denied = strstr(word, "+denied"),
        .audio_denied = strstr(word, "+no-audio"),
        .has_firmware = strstr(word, "+firmware"),
        .camera = {CAMERA, kinect},
        .audio = {AUDIO, kinect},
        .motor = {MOTOR, kinect},
    };
}

int libusb_init(libusb_context **context) {
    *context = (libusb_context *)kinects;
    if (kinect_count > 0) return 0;
    FILE *bus = fopen(rig_path("bus"), "r");
    if (!bus) {
        plug_in("1414");
        return 0;
    }
    char word[64];
    while (kinect_count < MAX_KINECTS && fscanf(bus, "%63s", word) == 1) plug_in(word);
    fclose(bus);
    return 0;
}

ssize_t libusb_get_device_list(libusb_context *context, libusb_device ***list) {
    static libusb_device *devices[3 * MAX_KINECTS + 1];
    ssize_t count = 0;
    read_fault();
    for (Kinect *kinect = kinects; kinect < kinects + kinect_count && fault != UNPLUGGED; kinect++) {
        devices[count++] = &kinect->camera;
        devices[count++] = &kinect->audio;
        if (!kinect->is_1473 && fault != NO_MOTOR) devices[count++] = &kinect->motor;
    }
    devices[count] = NULL;
    *list = devices;
    return count;
}

int libusb_get_device_descriptor(libusb_device *device, struct libusb_device_descriptor *descriptor) {
    // libfreenect takes any release but 0x010b for a later model.
    uint16_t release = device->kinect->is_1473 ? 0x0205 : 0x010b;
    *descriptor = (struct libusb_device_descriptor){
        .idVendor = 0x045e, .idProduct = device->product, .bcdDevice = release, .iSerialNumber = 3};
    return 0;
}

int libusb_get_string_descriptor_ascii(libusb_device_handle *handle, uint8_t index, unsigned char *text, int size) {
    libusb_device *device = libusb_get_device(handle);
    if (device->kinect->is_1473 && device->product == CAMERA) return snprintf((char *)text, size, "%016d", 0);
    return snprintf((char *)text, size, "RIG%013d", device->kinect->number);
}

int libusb_open(libusb_device *device, libusb_device_handle **handle) {
    read_fault();
    bool denied = device->kinect->denied || (device->kinect->audio_denied && device->product == AUDIO);
    if (meets(DENIED) || denied) return LIBUSB_ERROR_ACCESS;
    *handle = (libusb_device_handle *)device;
    return 0;
}

void libusb_close(libusb_device_handle *handle) {}
void libusb_exit(libusb_context *context) {}
void libusb_free_device_list(libusb_device **list, int unref) {}
libusb_device *libusb_get_device(libusb_device_handle *handle) { return (libusb_device *)handle; }
int libusb_get_max_iso_packet_size(libusb_device *device, unsigned char endpoint) { return 1920; }
int libusb_kernel_driver_active(libusb_device_handle *handle, int interface) { return 0; }
int libusb_attach_kernel_driver(libusb_device_handle *handle, int interface) { return 0; }
int libusb_reset_device(libusb_device_handle *handle) { return 0; }
uint8_t libusb_get_bus_number(libusb_device *device) { return 1; }
libusb_device *libusb_get_parent(libusb_device *device) { return &device->kinect->hub; }
void libusb_free_config_descriptor(struct libusb_config_descriptor *descriptor) {}

// An audio device with no firmware has one interface.
int libusb_get_active_config_descriptor(libusb_device *device, struct libusb_config_descriptor **descriptor) {
    static struct libusb_config_descriptor active;
    active.bNumInterfaces = device->kinect->has_firmware ? 2 : 1;
    *descriptor = &active;
    return 0;
}

int libusb_claim_interface(libusb_device_handle *handle, int interface) {
    libusb_device *device = libusb_get_device(handle);
    if (device->product == CAMERA) report("claimed", "%d\n", device->kinect->number);
    return 0;
}

int libusb_release_interface(libusb_device_handle *handle, int interface) {
    while (read_fault() == STUCK_CLOSING) pause();
    return 0;
}

// ---- Commands

typedef struct {
    char magic[2];
    uint16_t words, command, tag;
    uint16_t body[252];
} Message;

enum { WRITE_REGISTER = 0x03, FIXED_PARAMETERS = 0x04, ALGORITHM_PARAMETERS = 0x16, MESSAGE_HEADER_BYTES = 8 };

static Message reply;
static bool reply_withheld;

static void answer(const Kinect *kinect, const Message *request) {
    reply = (Message){.magic = "RB", .words = 1, .command = request->command, .tag = request->tag};
    if (request->command == FIXED_PARAMETERS) {
        // The baseline, the distance to the colour camera, and the reference plane's distance and pixel size.
        const float zero_plane[] = {7.5F, 2.3F, 120.0F, 0.1042F};
        memcpy(&reply.body[47], zero_plane, sizeof zero_plane);
        reply.words = meets(BAD_CALIBRATION) ? 5 : kinect->is_1473 ? 167 : 161;
    } else if (request->command == ALGORITHM_PARAMETERS) {
        // 0x40 and 0x41 ask for the registration to the colour image, and the other for the constant shift.
        reply.words = request->body[0] == 0x40 ? 59 : request->body[0] == 0x41 ? 4 : 2;
        if (reply.words == 2) reply.body[1] = 200;
    }
    reply_withheld = request->command == WRITE_REGISTER && meets(UNANSWERED);
}

int libusb_control_transfer(libusb_device_handle *handle, uint8_t type, uint8_t request, uint16_t value,
                            uint16_t index, unsigned char *data, uint16_t length, unsigned int timeout) {
    if (read_fault() == UNPLUGGED) return LIBUSB_ERROR_NO_DEVICE;
    if (libusb_get_device(handle)->product == MOTOR && request == 0x32) {
        // The accelerometer, with each axis high byte first.
        const uint8_t state[10] = {[4] = GRAVITY_COUNTS >> 8, [5] = GRAVITY_COUNTS & 0xff};
        memcpy(data, state, sizeof state);
        return sizeof state;
    }
    if (libusb_get_device(handle)->product == MOTOR) {
        report("motor", request == 0x06 ? "led %d\n" : "tilt %d\n", request == 0x06 ? value : (int16_t)value / 2);
        return 0;
    }
    if (!(type & LIBUSB_ENDPOINT_IN)) {
        Message message = {0};
        memcpy(&message, data, length < sizeof message ? length : sizeof message);
        answer(libusb_get_device(handle)->kinect, &message);
        return length;
    }
    if (reply_withheld) {
        usleep(10000);
        return 0;
    }
    int bytes = MESSAGE_HEADER_BYTES + 2 * reply.words;
    memcpy(data, &reply, bytes);
    return bytes;
}

// The audio device of a 1473 works its motor and LED, once it has firmware.
int libusb_bulk_transfer(libusb_device_handle *handle, unsigned char endpoint, unsigned char *data, int length,
                         int *transferred, unsigned int timeout) {
    enum { SET_LED = 0x10, READ_STATE = 0x8032, SET_TILT = 0x803b, STATE_BYTES = 104, ACKNOWLEDGEMENT_BYTES = 12 };
    static bool state_wanted;
    if (!libusb_get_device(handle)->kinect->has_firmware) return LIBUSB_ERROR_TIMEOUT;
    int32_t words[STATE_BYTES / 4] = {0};
    if (endpoint & LIBUSB_ENDPOINT_IN) {
        words[0] = 0x0a6fe000;
        words[5] = GRAVITY_COUNTS;
        *transferred = state_wanted ? STATE_BYTES : ACKNOWLEDGEMENT_BYTES;
        memcpy(data, words, *transferred);
        state_wanted = false;
        return 0;
    }
    memcpy(words, data, length < STATE_BYTES ? length : STATE_BYTES);
    *transferred = length;
    state_wanted = words[3] == READ_STATE;
    if (words[3] == SET_TILT) report("motor", "tilt %d\n", words[4]);
    // Its LED has 1 for off, 3 for green and 4 for red, which are reported as a 1414's 0, 1 and 2.
    if (words[3] == SET_LED) report("motor", "led %d\n", words[4] < 3 ? 0 : words[4] - 2);
    return 0;
}

// ---- The depth stream

static struct libusb_transfer *submitted[MAX_TRANSFERS];
static size_t oldest, pending;

struct libusb_transfer *libusb_alloc_transfer(int packets) {
    return calloc(1, sizeof(struct libusb_transfer) + packets * sizeof(struct libusb_iso_packet_descriptor));
}

void libusb_free_transfer(struct libusb_transfer *transfer) { free(transfer); }

int libusb_submit_transfer(struct libusb_transfer *transfer) {
    if (fault == UNPLUGGED) return LIBUSB_ERROR_NO_DEVICE;
    if (fault == REFUSED || pending == MAX_TRANSFERS) return LIBUSB_ERROR_IO;
    transfer->status = LIBUSB_TRANSFER_COMPLETED;
    submitted[(oldest + pending++) % MAX_TRANSFERS] = transfer;
    return 0;
}

int libusb_cancel_transfer(struct libusb_transfer *transfer) {
    transfer->status = LIBUSB_TRANSFER_CANCELLED;
    return 0;
}

// The clock starts a second before it wraps, so that every test crosses the wrap.
static const uint32_t FIRST_TICKS = 0U - 60000000U;
static int64_t elapsed_ticks = -TICKS_PER_FRAME;

// Writes packet `number` of a frame, and returns how many of its bytes arrive.
static unsigned write_packet(uint8_t *packet, const uint8_t *frame, int number) {
    static uint8_t sequence;
    bool last = number == PACKETS - 1;
    int payload = last ? FRAME_BYTES - number * PAYLOAD_BYTES : PAYLOAD_BYTES;
    const uint8_t header[] = {'R', 'B', 0, number == 0 ? 0x71 : last ? 0x75 : 0x72, 0, sequence++, 0, 0};
    uint32_t ticks = FIRST_TICKS + (uint32_t)elapsed_ticks;
    memcpy(packet, header, sizeof header);
    memcpy(packet + sizeof header, &ticks, sizeof ticks);
    memcpy(packet + HEADER_BYTES, frame + number * PAYLOAD_BYTES, payload);
    int lost = fault == LOSE_FIVE ? 5 : fault == LOSE_SIX ? 6 : 0;
    return number >= FIRST_LOST_PACKET && number < FIRST_LOST_PACKET + lost ? 0 : HEADER_BYTES + payload;
}

// Completes the oldest transfer with the packets from `number` on, and returns the number of the next.
static int complete_transfer(const uint8_t *frame, int number) {
    struct libusb_transfer *transfer = submitted[oldest];
    oldest = (oldest + 1) % MAX_TRANSFERS;
    pending--;
    if (fault == UNPLUGGED) transfer->status = LIBUSB_TRANSFER_NO_DEVICE;
    for (int slot = 0; slot < transfer->num_iso_packets; slot++) {
        struct libusb_iso_packet_descriptor *packet = &transfer->iso_packet_desc[slot];
        bool filled = transfer->status == LIBUSB_TRANSFER_COMPLETED && number < PACKETS;
        packet->actual_length = filled ? write_packet(transfer->buffer + slot * packet->length, frame, number++) : 0;
    }
    transfer->callback(transfer);
    return number;
}

// A reader that falls behind delays the stream rather than losing frames, so that tests repeat on a busy machine.
static void wait_for_next_frame(void) {
    static int64_t due_ns;
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    int64_t now_ns = now.tv_sec * INT64_C(1000000000) + now.tv_nsec;
    due_ns = due_ns + FRAME_NS > now_ns ? due_ns + FRAME_NS : now_ns;
    usleep((due_ns - now_ns) / 1000);
    elapsed_ticks += TICKS_PER_FRAME;
}

int libusb_handle_events(libusb_context *context) {
    static Reel room, walk;
    wait_for_next_frame();
    if (read_fault() == CRASH) abort();
    if (!room.bytes && !load_reel(&room, "room")) return LIBUSB_ERROR_IO;
    if (walk.next == walk.frames && load_reel(&walk, "walk")) unlink(rig_path("walk"));

    bool walking = walk.next < walk.frames;
    const uint8_t *frame = walking ? walk.bytes + walk.next++ * FRAME_BYTES
                                   : room.bytes + room.next++ % room.frames * FRAME_BYTES;
    struct timespec start;
    clock_gettime(CLOCK_REALTIME, &start);
    int number = fault == QUIET ? PACKETS : 0;
    while (pending > 0) {
        bool cancelled = submitted[oldest]->status == LIBUSB_TRANSFER_CANCELLED;
        if (number == PACKETS && !cancelled) break;
        number = complete_transfer(frame, number);
    }
    if (walking) report("sent", "%lld %.6f\n", (long long)elapsed_ticks, start.tv_sec + start.tv_nsec / 1e9);
    return 0;
}

// The timeout must mean the same to a libusb whose timeval has 32-bit fields as to one with 64-bit fields.
int libusb_handle_events_timeout(libusb_context *context, struct timeval *timeout) {
    int32_t narrow[2];
    int64_t wide[2];
    memcpy(narrow, timeout, sizeof narrow);
    memcpy(wide, timeout, sizeof wide);
    if (narrow[0] != wide[0] || narrow[1] != wide[1]) return LIBUSB_ERROR_INVALID_PARAM;
    return libusb_handle_events(context);
}
