//! Each kind of bad input gets a message that names the file, the cause and the remedy.

use std::fs;

use gait_source::Recording;
use png::{BitDepth, ColorType};
use rand::{RngExt, SeedableRng};

use crate::support::Sandbox;
use crate::support::frames::{pgm, ramp, write_folder};

fn walk(frames: usize) -> Sandbox {
    let sandbox = Sandbox::new();
    write_folder(&sandbox.path("walk"), &ramp(frames));
    sandbox
}

fn picture(width: u32, colour: ColorType, bits: BitDepth) -> Vec<u8> {
    let mut file = Vec::new();
    let mut encoder = png::Encoder::new(&mut file, width, 24);
    encoder.set_color(colour);
    encoder.set_depth(bits);
    let bytes = width as usize * 24 * colour.samples() * bits as usize / 8;
    encoder.write_header().unwrap().write_image_data(&vec![9; bytes]).unwrap();
    file
}

#[test]
fn one_bad_frame_is_named_and_skipped_even_if_it_is_the_first() {
    let good = picture(32, ColorType::Grayscale, BitDepth::Sixteen);
    let cases = [
        (Some(good[..good.len() - 20].to_vec()), "is truncated; copy it again"),
        (Some(vec![]), "is truncated; copy it again"),
        (None, "does not exist; check the path"),
        (Some(picture(32, ColorType::Grayscale, BitDepth::Eight)), "is an 8-bit image"),
        (Some(picture(32, ColorType::Rgb, BitDepth::Eight)), "is a colour image; export"),
        (Some(picture(16, ColorType::Grayscale, BitDepth::Sixteen)), "is 16x24 where the other frames are 32x24"),
        (Some(pgm(2_000_000_000, 2_000_000_000, [])), "declares a 2000000000x2000000000 image"),
        (Some(b"<html>".to_vec()), "is damaged (neither PNG nor binary PGM)"),
    ];
    for (contents, cause) in &cases {
        for name in ["walk/00000.png", "walk/00005.png"] {
            let sandbox = walk(10);
            match contents {
                Some(contents) => sandbox.write(name, contents),
                None => fs::remove_file(sandbox.path(name)).unwrap(),
            }
            let found =
                sandbox.gaitd(["inspect", "--json", "walk"]).succeeds().says(&[&format!("{name}: {cause}")]).json();
            assert_eq!([&found["frames"], &found["skipped_frames"], &found["width"]], [9, 1, 32], "{cause}");
        }
    }
}

#[test]
fn what_is_no_recording_is_refused() {
    let sandbox = Sandbox::new();
    sandbox.write("empty/notes.txt", "");
    sandbox.write("pictures/1.png", picture(32, ColorType::Rgb, BitDepth::Eight));
    sandbox.write("passages/1.mcap", "not a bag");
    sandbox.write("passages/2.mcap", "");
    for (path, message) in [
        ("empty", "empty: holds no depth frames; give the folder"),
        ("absent", "absent: does not exist"),
        ("empty/notes.txt", "notes.txt: is not a recording; give"),
        ("pictures", "1.png: is a colour image"),
        ("passages", "passages: holds 2 MCAP files"),
        ("passages/1.mcap", "1.mcap: is damaged (not an MCAP file)"),
        ("passages/2.mcap", "2.mcap: is truncated"),
    ] {
        sandbox.gaitd(["inspect", path]).exits(1).says(&[message]);
    }
}

#[test]
fn bad_settings_are_shown_on_their_line() {
    let sandbox = walk(2);
    for (setting, message) in [
        ("units_per_meter = 1000", "did you mean `units_per_metre`?"),
        ("fx = 0.0036", "a focal length in pixels of a 32x24 image; give a value from 6.4 to 320"),
        ("fy = nan", "a focal length"),
        ("cx = 320", "from 0 to 32"),
        ("fps = 0", "frames a second"),
        ("units_per_metre = 0.001", "the stored value of one metre"),
    ] {
        sandbox.write("walk/recording.toml", format!("# camera\n{setting}\n"));
        sandbox.gaitd(["inspect", "walk"]).exits(1).says(&["recording.toml, line 2", setting, message]);
    }
}

#[test]
fn a_wrong_unit_names_the_key_that_mends_it() {
    for stored in [17_500_u16, 35] {
        let sandbox = Sandbox::new();
        sandbox.write("walk/0.pgm", pgm(4, 3, [[0; 2]; 12]));
        sandbox.write("walk/1.pgm", pgm(4, 3, [stored.to_be_bytes(); 12]));
        sandbox.gaitd(["inspect", "walk"]).exits(1).says(&["walk: has a median depth", "set `units_per_metre`"]);
    }
}

#[test]
fn a_bad_time_loses_only_its_frame() {
    let sandbox = walk(3);
    for (line, message) in [
        ("1.0 00001.png", "00001.png: has the time 1 s, which is not after the 1 s before it"),
        ("nan 00001.png", "depth.txt, line 2: has the time NaN"),
        ("1e999 00001.png", "depth.txt, line 2: has the time inf"),
        ("1,5 00001.png", "depth.txt, line 2: is not of the form `SECONDS PATH`"),
    ] {
        sandbox.write("walk/depth.txt", format!("1.0 00000.png\n{line}\n2.0 00002.png\n"));
        assert_eq!(sandbox.gaitd(["inspect", "--json", "walk"]).succeeds().says(&[message]).json()["frames"], 2);
    }
}

#[test]
fn an_empty_garbled_or_endless_index_is_refused() {
    let sandbox = walk(1);
    let (index, inspect) = (sandbox.path("walk/depth.txt"), || sandbox.gaitd(["inspect", "walk"]).exits(1));
    sandbox.write(&index, "# seconds path\n");
    inspect().says(&["depth.txt: lists no frames; add"]);
    sandbox.write(&index, "0 00000.png\r1 00000.png\r");
    inspect().says(&["depth.txt, line 1: ends in a bare carriage return"]);
    sandbox.write(&index, "0 00000.png\n".repeat(100_000));
    inspect().says(&["300 of 301 frames", "put the frames in order of time"]);
    fs::File::create(&index).unwrap().set_len(1 << 20).unwrap();
    inspect().says(&["depth.txt, line 1", "a short line"]);
    fs::File::create(&index).unwrap().set_len(1 << 30).unwrap();
    inspect().says(&["depth.txt: has more than the limit of 256 MiB; split"]);
    fs::remove_file(&index).unwrap();
    fs::create_dir(&index).unwrap();
    inspect().says(&["depth.txt: is not an ordinary file"]);
}

#[test]
fn random_damage_never_panics() {
    let sandbox = walk(3);
    sandbox.gaitd(["convert", "walk", "walk.mcap"]).succeeds();
    sandbox.write("walk.pgm", pgm(4, 3, [[9; 2]; 12]));
    let array = b"\x93NUMPY\x01\x00\x39\x00{'descr':'<u2','fortran_order':False,'shape':(2,3,6),}  \n";
    sandbox.write("walk.npy", [&array[..], &[9; 72]].concat());
    let mut random = rand_chacha::ChaCha8Rng::seed_from_u64(1);
    for path in ["walk.mcap", "walk.pgm", "walk.npy"].map(|name| sandbox.path(name)) {
        let read = || Recording::open(&path).map(|mut recording| while let Ok(Some(_)) = recording.next_frame() {});
        read().unwrap();
        let whole = fs::read(&path).unwrap();
        for _ in 0..500 {
            let mut damaged = whole.clone();
            (0..3).for_each(|_| damaged[random.random_range(0..whole.len())] = random.random());
            fs::write(&path, damaged).unwrap();
            drop(read());
        }
    }
}
