//! Assembles USB packets into a packed frame.
//!
//! Left to itself, libfreenect delivers a frame that lost a few packets with the previous frame's pixels in their
//! place, and does not say so. Here those pixels become "no reading".

use std::ops::Range;

use crate::{HEIGHT, WIDTH};

/// The size of a frame at eleven bits a pixel.
pub const FRAME_BYTES: usize = WIDTH * HEIGHT * 11 / 8;
const PACKET_BYTES: usize = 1748;
/// Eight pixels fill eleven bytes exactly, so blanking whole groups leaves no pixel half written.
const GROUP_BYTES: usize = 11;

/// Keeps track of which packets have come.
#[derive(Debug, Default, Clone, Copy)]
pub struct Assembler {
    /// Where the next packet should start.
    expected: usize,
}

impl Assembler {
    /// Copies packet `number` into `frame`, and blanks whatever was skipped to reach it.
    pub fn place(&mut self, frame: &mut [u8; FRAME_BYTES], number: usize, data: &[u8]) {
        let start = number.saturating_mul(PACKET_BYTES);
        let Some(place) = frame.get_mut(start..start.saturating_add(data.len())) else { return };
        place.copy_from_slice(data);
        if start < self.expected {
            blank(frame, self.expected..FRAME_BYTES);
            self.expected = 0;
        }
        blank(frame, self.expected..start);
        self.expected = start + data.len();
    }
}

fn blank(frame: &mut [u8; FRAME_BYTES], gap: Range<usize>) {
    if !gap.is_empty() {
        frame[gap.start - gap.start % GROUP_BYTES..gap.end.next_multiple_of(GROUP_BYTES)].fill(0xff);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Sends a frame full of `value`, less the `lost` packets.
    fn send(assembler: &mut Assembler, frame: &mut [u8; FRAME_BYTES], value: u8, lost: Range<usize>) {
        for (number, data) in vec![value; FRAME_BYTES].chunks(PACKET_BYTES).enumerate() {
            if !lost.contains(&number) {
                assembler.place(frame, number, data);
            }
        }
    }

    #[test]
    fn lost_packets_leave_nothing_of_the_previous_frame() {
        for lost in [0..0, 0..2, 50..55, 240..241] {
            let (mut assembler, mut frame) = (Assembler::default(), [0; FRAME_BYTES]);
            send(&mut assembler, &mut frame, 1, 0..0);
            send(&mut assembler, &mut frame, 2, lost.clone());
            assert!(frame.chunks(GROUP_BYTES).all(|group| group == [2; 11] || group == [0xff; 11]), "{lost:?}");
            let blanked = frame.iter().filter(|&&byte| byte == 0xff).count();
            assert!(blanked.abs_diff(lost.len() * PACKET_BYTES) < 2 * GROUP_BYTES, "{lost:?}");
        }
    }

    #[test]
    fn a_lost_end_is_blanked_when_the_next_frame_starts() {
        let (mut assembler, mut frame) = (Assembler::default(), [1; FRAME_BYTES]);
        send(&mut assembler, &mut frame, 2, 240..242);
        assembler.place(&mut frame, 0, &[2; PACKET_BYTES]);
        assert!(!frame.contains(&1));
    }

    #[test]
    fn a_packet_beyond_the_frame_is_ignored() {
        let mut frame = [0; FRAME_BYTES];
        Assembler::default().place(&mut frame, 241, &[1; PACKET_BYTES]);
        assert!(!frame.contains(&1));
    }
}
