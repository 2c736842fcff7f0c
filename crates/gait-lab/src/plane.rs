//! Images of floats, which can be read between their pixels.

use image::GrayImage;

/// One channel, row after row.
#[derive(Debug, Clone, PartialEq)]
pub struct Plane {
    /// Columns.
    pub width: usize,
    /// Rows.
    pub height: usize,
    /// The pixels.
    pub values: Vec<f32>,
}

impl From<&GrayImage> for Plane {
    fn from(image: &GrayImage) -> Self {
        let values = image.iter().map(|&value| value.into()).collect();
        Self { width: image.width() as usize, height: image.height() as usize, values }
    }
}

impl Plane {
    /// The image whose pixel at each x and y is given by `value`.
    pub fn from_fn(width: usize, height: usize, value: impl Fn(f32, f32) -> f32) -> Self {
        let mut values = Vec::with_capacity(width * height);
        for y in 0..height as i32 {
            values.extend((0..width as i32).map(|x| value(x as f32, y as f32)));
        }
        Self { width, height, values }
    }

    /// An image of the same size with other values.
    pub fn with(&self, values: impl Iterator<Item = f32>) -> Self {
        Self { values: values.collect(), ..*self }
    }

    /// The rows, from the top.
    pub fn rows(&self) -> impl Iterator<Item = &[f32]> {
        self.values.chunks_exact(self.width)
    }

    /// Whether a point lies among the pixels.
    pub fn contains(&self, x: f32, y: f32) -> bool {
        (-0.5..self.width as f32 - 0.5).contains(&x) && (-0.5..self.height as f32 - 0.5).contains(&y)
    }

    /// Bilinear interpolation. The border's pixels go on for ever.
    #[inline]
    pub fn at(&self, x: f32, y: f32) -> f32 {
        let split = |value: f32, count: usize| {
            let last = count as i32 - 1;
            let whole = (value as i32).min(last).max(0);
            (whole as usize, (whole + 1).min(last) as usize, (value - whole as f32).max(0.0))
        };
        let ((left, right, across), (top, bottom, down)) = (split(x, self.width), split(y, self.height));
        let row = |row: usize| {
            let (left, right) = (self.values[row * self.width + left], self.values[row * self.width + right]);
            left + (right - left) * across
        };
        let (top, bottom) = (row(top), row(bottom));
        top + (bottom - top) * down
    }

    /// Smoothed by the kernel 1, 2, 1 both ways.
    pub fn blurred(&self) -> Self {
        let row = |y: usize| &self.values[y.min(self.height - 1) * self.width..][..self.width];
        let (mut values, mut sums) = (Vec::with_capacity(self.values.len()), vec![0.0; self.width + 2]);
        for y in 0..self.height {
            let columns = row(y.saturating_sub(1)).iter().zip(row(y)).zip(row(y + 1));
            sums[1..]
                .iter_mut()
                .zip(columns)
                .for_each(|(sum, ((above, here), below))| *sum = above + 2.0 * here + below);
            (sums[0], sums[self.width + 1]) = (sums[1], sums[self.width]);
            values.extend(sums.array_windows().map(|[left, here, right]| (left + 2.0 * here + right) / 16.0));
        }
        Self { values, ..*self }
    }

    /// As bytes, after multiplying by `gain`.
    pub fn to_grey(&self, gain: f32) -> GrayImage {
        let bytes = self.values.iter().map(|value| (value * gain + 0.5) as u8).collect();
        GrayImage::from_raw(self.width as u32, self.height as u32, bytes).expect("a plane is full")
    }
}
