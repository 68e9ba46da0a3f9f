//! The shortest vector in a sum of segments, which is the gap between two boxes.
//!
//! The vectors from one box to another are an offset plus a point of each of their six sides, and
//! of their relative movement. To find the shortest is bounded-variable least squares (Stark and
//! Parker 1995). Unlike a walk over corners, that starts in the middle and moves only as far as it
//! must, so a side may be huge or infinite. Start at [`Gap::close`].

use glam::DVec3;

/// The sides of two boxes, and their relative movement.
pub(crate) const SEGMENT_COUNT: usize = 7;

/// A gap is no gap if it is shorter than this share of the lengths that were added up for it.
const RELATIVE_ROUNDING: f64 = 1e-13;
/// Directions count as parallel, or as perpendicular, within this angle.
const MIN_ANGLE: f64 = 1e-12;
/// Each step shortens the gap, and a dozen are many. This only bounds what rounding could do.
const MAX_STEPS: usize = 64;

/// The multiples of a direction from `low` to `high`, between which lies 0.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Segment {
    /// It has a length of 1, or is zero.
    pub direction: DVec3,
    pub low: f64,
    pub high: f64,
}

/// An offset, plus one point of each segment.
pub(crate) struct Gap {
    pub vector: DVec3,
    /// Which multiple of each segment's direction is part of `vector`.
    pub positions: [f64; SEGMENT_COUNT],
    /// The most by which `vector` can be wrong.
    pub rounding: f64,
    segments: [Segment; SEGMENT_COUNT],
    /// The segments along which the gap is already at its shortest. Their directions are
    /// independent, so there are at most three.
    free: [usize; 3],
    free_count: usize,
}

/// The ways in which a gap can still shorten.
struct Descent {
    /// The segment along which it shortens fastest.
    steepest: usize,
    /// The most by which all segments together can lower the product with the present vector.
    max_gain: f64,
}

impl Gap {
    #[inline]
    pub fn new(offset: DVec3, segments: [Segment; SEGMENT_COUNT]) -> Self {
        Self {
            vector: offset,
            positions: [0.0; SEGMENT_COUNT],
            rounding: RELATIVE_ROUNDING * offset.abs().element_sum(),
            segments,
            free: [0; 3],
            free_count: 0,
        }
    }

    /// Makes the gap as short as it can be.
    pub fn close(&mut self) {
        for _ in 0..MAX_STEPS {
            let Some(descent) = self.descent() else {
                return;
            };
            if !self.descend(descent.steepest) {
                return;
            }
        }
    }

    /// Shortens the gap until it is within `reach`, or surely never will be. Returns which.
    #[inline]
    pub fn close_to(&mut self, reach: f64) -> bool {
        for _ in 0..MAX_STEPS {
            let length = self.vector.length();
            let allowed = reach + self.rounding;
            if length <= allowed {
                return true;
            }
            let Some(descent) = self.descent() else {
                return false;
            };
            // A plane across the gap then lies between the boxes.
            let is_separated = descent.max_gain < length * (length - allowed);
            if is_separated || !self.descend(descent.steepest) {
                break;
            }
        }
        self.vector.length() <= reach + self.rounding
    }

    /// `None` if the gap is at its shortest.
    #[inline]
    fn descent(&self) -> Option<Descent> {
        let min_square_slope = MIN_ANGLE * MIN_ANGLE * self.vector.length_squared();
        let mut steepest = None;
        let mut steepest_slope = 0.0;
        let mut max_gain = 0.0;
        for (index, segment) in self.segments.iter().enumerate() {
            let slope = segment.direction.dot(self.vector);
            let end = if slope > 0.0 {
                segment.low
            } else {
                segment.high
            };
            let room = (end - self.positions[index]).abs();
            let is_free = self.free[..self.free_count].contains(&index);
            if is_free || room == 0.0 || slope * slope <= min_square_slope {
                continue;
            }

            max_gain += slope.abs() * room;
            if slope.abs() > steepest_slope {
                steepest = Some(index);
                steepest_slope = slope.abs();
            }
        }
        Some(Descent {
            steepest: steepest?,
            max_gain,
        })
    }

    /// Frees one more segment, and moves along the free ones until the gap is at its shortest for
    /// those that stay free. Returns whether that has shortened it.
    fn descend(&mut self, segment: usize) -> bool {
        let earlier_square = self.vector.length_squared();
        self.free[self.free_count] = segment;
        self.free_count += 1;

        while self.free_count > 0 {
            let Some(moves) = self.best_moves() else {
                return false;
            };
            let Some(blocked) = self.advance(moves) else {
                break;
            };
            self.free_count -= 1;
            self.free[blocked] = self.free[self.free_count];
        }

        // Three directions reach every point, so what is left is rounding.
        if self.free_count == 3 {
            self.vector = DVec3::ZERO;
        }
        self.vector.length_squared() < earlier_square
    }

    /// How far to move along each free segment for the shortest gap, if segments had no ends.
    ///
    /// `None` if their directions are not independent, as where only rounding has freed one.
    #[inline]
    fn best_moves(&self) -> Option<[f64; 3]> {
        // Gram and Schmidt's orthogonal directions, and one over the square of each.
        let mut basis = [DVec3::ZERO; 3];
        let mut inverse_squares = [0.0; 3];
        for slot in 0..self.free_count {
            let mut direction = self.segments[self.free[slot]].direction;
            for earlier in 0..slot {
                let share = direction.dot(basis[earlier]) * inverse_squares[earlier];
                direction -= share * basis[earlier];
            }
            let square = direction.length_squared();
            if square < MIN_ANGLE * MIN_ANGLE {
                return None;
            }
            basis[slot] = direction;
            inverse_squares[slot] = 1.0 / square;
        }

        let mut moves = [0.0; 3];
        let mut rest = self.vector;
        for slot in (0..self.free_count).rev() {
            moves[slot] = -rest.dot(basis[slot]) * inverse_squares[slot];
            rest += moves[slot] * self.segments[self.free[slot]].direction;
        }
        Some(moves)
    }

    /// Makes as much of `moves` as the segments allow. Returns the slot of the free segment whose
    /// end has stopped that, if one has.
    #[inline]
    fn advance(&mut self, moves: [f64; 3]) -> Option<usize> {
        let free = &self.free[..self.free_count];
        let mut share = 1.0;
        let mut blocked = None;
        let mut blocking_end = 0.0;
        for (slot, &index) in free.iter().enumerate() {
            let segment = &self.segments[index];
            let end = if moves[slot] > 0.0 {
                segment.high
            } else {
                segment.low
            };
            let room = (end - self.positions[index]).abs();
            if room < share * moves[slot].abs() {
                share = room / moves[slot].abs();
                blocked = Some(slot);
                blocking_end = end;
            }
        }

        for (slot, &index) in free.iter().enumerate() {
            let segment = &self.segments[index];
            let distance = share * moves[slot];
            let position = self.positions[index] + distance;
            self.positions[index] = position.max(segment.low).min(segment.high);
            self.vector += distance * segment.direction;
            self.rounding += RELATIVE_ROUNDING * distance.abs();
        }
        if let Some(slot) = blocked {
            // Rounding may have left it just short of its end, where it would seem to have room.
            self.positions[free[slot]] = blocking_end;
        }
        blocked
    }
}
