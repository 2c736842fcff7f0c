//! Huge declared sizes, decompression bombs and endless files are refused within caps on memory and processor time.

use std::fs::{self, File};
use std::io::Write;
use std::os::unix::fs::symlink;

use gait_store::{Envelope, Error, PackedWalk, Store};
use gaitd::config::Config;
use mcap::records::op;

use crate::fuzz_seeds::targets::backup::enrol;
use crate::fuzz_seeds::targets::bag::{chunk, compress, file, record, records, sized};
use crate::fuzz_seeds::targets::frames::{array, with_checksums};
use crate::support::frames::{pgm, ramp, write_folder};
use crate::support::{Run, Sandbox, make_pipe};

const MIB: usize = 1 << 20;
const WORDS: &str = "seven wet stairs";
const RESTORE: &str = "restore backup --passphrase-file words --config new.toml";

impl Sandbox {
    #[track_caller]
    fn refuses(&self, words: &str, phrases: &[&str]) {
        let run = Run::capped(&self.command(words.split(' ')));
        assert!(matches!(run.status, Some(1 | 2)), "{words}: {run:?}");
        run.says(phrases);
    }

    #[track_caller]
    fn refuses_file(&self, name: &str, contents: impl AsRef<[u8]>, cause_and_remedy: &str) {
        self.write(name, contents);
        self.refuses(&format!("inspect {name}"), &[name, cause_and_remedy]);
    }
}

/// A PNG file of this many blank rows of 4096 pixels, which declares another size.
fn png(rows: u32, declared: [u32; 2]) -> Vec<u8> {
    let mut file = Vec::new();
    let mut encoder = png::Encoder::new(&mut file, 4096, rows);
    encoder.set_depth(png::BitDepth::Sixteen);
    encoder.set_compression(png::Compression::Fastest);
    encoder.write_header().unwrap().write_image_data(&vec![0; 8192 * rows as usize]).unwrap();
    file[16..24].copy_from_slice(declared.map(u32::to_be_bytes).as_flattened());
    with_checksums(&file)
}

/// A ROS message of a header and then these fields.
fn message(fields: &[&[u8]]) -> Vec<u8> {
    [&[0, 1, 0, 0, 9, 0, 0, 0, 0, 0, 0, 0][..], &sized("cam\0"), &fields.concat()].concat()
}

#[test]
fn a_huge_declared_image_is_refused_in_every_format() {
    let sandbox = Sandbox::new();
    let too_large = "declares a 60000x60000 image, but each side must be 1 to 4096 pixels; scale it";
    let side = 60_000_u32.to_le_bytes();
    let image = message(&[&side, &side, &sized("16UC1\0"), &[0; 2], &side, &sized("")]);
    let compressed = message(&[&sized("png\0"), &sized(png(1, [60_000; 2]))]);
    sandbox.refuses_file("a.png", png(1, [60_000; 2]), too_large);
    sandbox.refuses_file("a.pgm", pgm(60_000, 60_000, []), too_large);
    sandbox.refuses_file("a.npy", array("<f8", "9, 60000, 60000", &[0]), too_large);
    sandbox.refuses_file("a.npy", array("<f8", "4000000000, 4096, 4096", &[0]), "is truncated; copy");
    sandbox.refuses_file("a.mcap", file(&records([(1, &image[..])])), too_large);
    sandbox.refuses_file("a.mcap", file(&records([(2, &compressed[..])])), too_large);
    sandbox.write("dump/INDEX.txt", "d-1-1.pgm\n");
    sandbox.write("dump/d-1-1.pgm", pgm(60_000, 60_000, []));
    sandbox.refuses("inspect dump", &["d-1-1.pgm", too_large]);
}

#[test]
fn a_png_bomb_is_refused() {
    let sandbox = Sandbox::new();
    sandbox.refuses_file("a.png", png(16_384, [4096, 4]), "is damaged (more image data than its size holds); copy");
    // The largest image there can be, over and over.
    sandbox.write("walk/0.png", png(4096, [4096; 2]));
    sandbox.write("walk/depth.txt", "1 0.png\n".repeat(1000));
    sandbox.refuses("inspect walk", &["0.png", "put the frames in order of time"]);
}

#[test]
fn an_mcap_bomb_is_refused() {
    let (sandbox, zeros) = (Sandbox::new(), vec![0; 256 * MIB]);
    let expands = "expands over a hundredfold, to hundreds of MiB without a depth frame; rewrite";
    for compression in ["zstd", "lz4"] {
        let data = compress(compression, &zeros);
        let bomb = |size, chunks| file(&chunk(compression, &data, size, 0).repeat(chunks));
        sandbox.refuses_file("a.mcap", bomb(1 << 39, 1), "more than the limit of 256 MiB in one chunk; split");
        sandbox.refuses_file("a.mcap", bomb(1000, 1), "); copy it again");
        sandbox.refuses_file("a.mcap", bomb(255 << 20, 20), expands);
        sandbox.refuses_file("a.mcap", bomb(256 << 20, 20), expands);
    }
    // Well-formed messages with no depth in them, large and small.
    for length in [0, MIB] {
        let run = records([(1, &zeros[..length])]);
        let run = run.repeat(16 * MIB / run.len());
        let chunk = chunk("zstd", &compress("zstd", &run), run.len() as u64, crc32fast::hash(&run));
        sandbox.refuses_file("a.mcap", file(&chunk.repeat(1000)), expands);
    }
}

#[test]
fn a_huge_declared_name_in_a_bag_is_refused() {
    let sandbox = Sandbox::new();
    for (opcode, before) in [(op::SCHEMA, 2), (op::CHANNEL, 4), (op::CHUNK, 28)] {
        let bag = |name: &[u8]| file(&record(opcode, &[&vec![1; before], name]));
        sandbox.refuses_file("a.mcap", bag(&[0xff; 4]), "is damaged (a record that ends early); copy");
        sandbox.refuses_file("a.mcap", bag(&sized([b'a'; 2000])), "is damaged (a name of 2000 bytes); copy");
    }
}

#[test]
fn an_endless_index_is_refused() {
    let sandbox = Sandbox::new();
    for (index, line) in [("walk/depth.txt", "1 0.png\n"), ("dump/INDEX.txt", "a-1-1.dump\n")] {
        let inspect = format!("inspect {}", &index[..4]);
        for line in [line, "\n", "#\n"] {
            sandbox.write(index, line.repeat(6_000_000));
            sandbox.refuses(&inspect, &[index, "more than the limit of 5200000 lines; split"]);
        }
        sandbox.write(index, "1".repeat(16 * MIB));
        sandbox.refuses(&inspect, &[index, "line 1: is not of the form `a short line of UTF-8 text`; correct"]);
        File::create(sandbox.path(index)).unwrap().set_len(1 << 40).unwrap();
        sandbox.refuses(&inspect, &[index, "more than the limit of 256 MiB; split"]);
    }
}

#[test]
fn an_endless_toml_file_is_refused() {
    let sandbox = Sandbox::new();
    for (text, cause) in [
        ("\n".repeat(16 * MIB), "is larger than 8192 KiB; check"),
        (format!("a = [{}]", "{a.a.a=1},".repeat(400_000)), "has more than 400000 values and tables; check"),
        (format!("a = [{}]", "{a.a.a=1},".repeat(79_000)), "unknown key `a`"),
        ("a ".repeat(4 * MIB), "line 1"),
        (format!("a = {}", "[".repeat(100_000)), "line 1"),
    ] {
        sandbox.write("a.toml", text);
        sandbox.refuses("check --config a.toml", &["a.toml", cause]);
        sandbox.refuses("evaluate a.toml", &["a.toml", cause]);
    }
}

#[test]
fn a_device_or_a_pipe_is_refused_wherever_a_file_is_read() {
    let not_a_file = "is not an ordinary file; copy its contents to one";
    let cases = [
        ("a.png", "inspect a.png", not_a_file),
        ("a.npy", "inspect a.npy", not_a_file),
        ("a.mcap", "inspect a.mcap", not_a_file),
        ("walk/00000.png", "inspect walk", not_a_file),
        ("walk/depth.txt", "inspect walk", not_a_file),
        ("walk/recording.toml", "inspect walk", not_a_file),
        ("walk/INDEX.txt", "inspect walk", not_a_file),
        ("dump/device.json", "inspect dump", not_a_file),
        ("new.toml", "check --config new.toml", not_a_file),
        ("backup", RESTORE, not_a_file),
        ("key", "enroll --config new.toml", "is not a key, which is 32 bytes in base64, as from"),
    ];
    for (name, words, cause) in cases {
        let sandbox = Sandbox::new();
        write_folder(&sandbox.path("walk"), &ramp(1));
        sandbox.write("dump/INDEX.txt", "");
        sandbox.write("new.toml", "store.key_file = 'key'");
        make_pipe(&sandbox.path(name));
        sandbox.refuses(words, &[name, cause]);
        fs::remove_file(sandbox.path(name)).and_then(|()| symlink("/dev/zero", sandbox.path(name))).unwrap();
        sandbox.refuses(words, &[name, cause]);
    }
    let sandbox = site_with_backup(&[]);
    sandbox.refuses(&RESTORE.replace("words", "/dev/zero"), &["/dev/zero: is larger than 64 KiB; check"]);
}

/// A store in which Ada has this packed walk, a backup of it, and the config of an empty store.
fn site_with_backup(walk: &[u8]) -> Sandbox {
    let site = Sandbox::new();
    site.write("gaitd.toml", "");
    site.write("new.toml", "state_dir = 'new'");
    site.write("words", WORDS);
    let config = Config::load(&site.path("gaitd.toml")).unwrap();
    enrol(&mut Store::open(&config.for_store()).unwrap(), "ada", &PackedWalk::from(walk.to_vec()));
    site.admin("backup backup --passphrase-file words").succeeds();
    site
}

#[test]
fn a_walk_that_is_a_bomb_is_refused_in_a_store_and_in_a_backup() {
    // Zeros are empty surfaces, and the header asks for four thousand million of them.
    let header = [&[0; 9][..], &[0xff; 4]].concat();
    let bomb = [vec![1], compress("zstd", &header), compress("zstd", &vec![0; 16 * MIB]).repeat(1000)].concat();
    let site = site_with_backup(&bomb);
    let check = Run::capped(&site.command(["check", "--config", "gaitd.toml"])).exits(1);
    check.prints(&["\"ada\" has a walk that is missing or damaged"]);
    site.refuses(RESTORE, &["cannot restore backup: the backup's walks of \"ada\" are damaged; use another copy"]);
}

#[test]
fn a_backup_that_never_ends_is_refused() {
    let site = site_with_backup(&[]);
    let (mut backup, mut plain) = (File::open(site.path("backup")).unwrap(), File::create(site.path("db")).unwrap());
    let envelope = Envelope::read(&WORDS.to_owned().try_into().unwrap(), &mut backup).unwrap();
    envelope.open(backup, |chunk| plain.write_all(chunk).map_err(|error| Error::Io("db".into(), error))).unwrap();
    let endless =
        "DROP TABLE audit; CREATE VIEW audit AS WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n)
                   SELECT i, i, i, i, i FROM n";
    rusqlite::Connection::open(site.path("db")).unwrap().execute_batch(endless).unwrap();
    let mut backup = File::create(site.path("backup")).unwrap();
    envelope.seal(File::open(site.path("db")).unwrap(), &mut backup).unwrap();
    site.refuses(RESTORE, &["cannot restore backup: the backup's tables are not gaitd's; use another copy"]);
    backup.set_len(1 << 40).unwrap();
    site.refuses(RESTORE, &["cannot restore backup: the passphrase is wrong, or the backup is damaged"]);
}
