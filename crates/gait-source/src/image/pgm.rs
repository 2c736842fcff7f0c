//! Binary PGM: a text header of width, height and greatest value, then the samples.

use super::{ByteOrder, FileFault, checked_size};

pub(super) const MAGIC: &[u8] = b"P5";

pub(super) fn size(file: &[u8]) -> Result<(usize, usize), FileFault> {
    split(file).map(|(size, _)| size)
}

pub(super) fn decode(file: &[u8], order: ByteOrder, pixels: &mut [u16]) -> Result<(), FileFault> {
    let (samples, _) = split(file)?.1.as_chunks::<2>();
    let pairs = samples.get(..pixels.len()).ok_or(FileFault::Truncated)?.iter().zip(pixels);
    match order {
        ByteOrder::Big => pairs.for_each(|(bytes, pixel)| *pixel = u16::from_be_bytes(*bytes)),
        ByteOrder::Little => pairs.for_each(|(bytes, pixel)| *pixel = u16::from_le_bytes(*bytes)),
    }
    Ok(())
}

/// The image's size, and its samples.
fn split(file: &[u8]) -> Result<((usize, usize), &[u8]), FileFault> {
    let mut rest = &file[MAGIC.len()..];
    let (width, height, greatest) = (number(&mut rest)?, number(&mut rest)?, number(&mut rest)?);
    if greatest < 256 {
        return Err(FileFault::EightBit);
    }
    let size = checked_size(width, height)?;
    // One byte of white space ends the header, but some Windows programs write CRLF there.
    let crlf = rest.starts_with(b"\r\n") && rest.len() == 2 + 2 * width * height;
    Ok((size, &rest[1 + usize::from(crlf)..]))
}

/// Takes the next number, leaving at least the byte that ends it.
fn number(rest: &mut &[u8]) -> Result<usize, FileFault> {
    *rest = rest.trim_ascii_start();
    while rest.starts_with(b"#") {
        let end = rest.iter().position(|&byte| byte == b'\n').ok_or(FileFault::Truncated)?;
        *rest = rest[end..].trim_ascii_start();
    }
    let digits;
    (digits, *rest) = rest.split_at(rest.iter().position(|byte| !byte.is_ascii_digit()).ok_or(FileFault::Truncated)?);
    String::from_utf8_lossy(digits).parse().map_err(|_| FileFault::corrupt("a bad PGM header"))
}
