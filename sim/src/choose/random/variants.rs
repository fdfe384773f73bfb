//! Seeds whose runs are near to that of another seed.
//!
//! A campaign gives further runs to a seed that has reached something rare. Each of those is a seed
//! itself, the original plus a multiple of [`STRIDE`], so a failure in one can be run again alone.

/// It is not round, so that nobody's own ranges lie that far apart. Every variant is below 2^53,
/// where a reader of JSON would begin to round it.
const STRIDE: u64 = 8_765_432_109_877;

/// How many variants a seed has for each of its marks.
pub(crate) const VARIANTS: u32 = 15;
/// A run can be varied at one of this many marks, counted in the order in which it reaches them.
const MARKS: u32 = 64;

/// How a variant departs from the run of its original, whose case it has.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Departure {
    /// From the start: it is any other run of the case.
    Fresh,
    /// At a mark, with another schedule and other faults from there on.
    Branch { mark: u32 },
    /// The same, and a crash comes soon.
    Crash { mark: u32 },
}

/// Variant number `variant` of `seed` at its `mark`, both from 0. A very large seed has none.
pub(crate) fn variant_of(seed: u64, mark: usize, variant: u32) -> Option<u64> {
    assert!(variant < VARIANTS);
    let mark = mark.min(MARKS as usize - 1) as u32;
    (seed < STRIDE).then(|| seed + STRIDE * u64::from(1 + mark * VARIANTS + variant))
}

/// The seed that `seed` is a variant of, or else itself.
pub(crate) fn original_of(seed: u64) -> u64 {
    if departure_of(seed).is_some() { seed % STRIDE } else { seed }
}

pub(super) fn departure_of(seed: u64) -> Option<Departure> {
    let number = u32::try_from(seed / STRIDE).ok()?.checked_sub(1)?;
    let mark = number / VARIANTS;
    (mark < MARKS).then_some(match number % 3 {
        0 => Departure::Fresh,
        1 => Departure::Branch { mark },
        _ => Departure::Crash { mark },
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_variant_leads_back_to_its_original_and_fits_a_double() {
        for seed in [0, 7, STRIDE - 1] {
            for (mark, variant) in [(0, 0), (3, 1), (1000, VARIANTS - 1)] {
                let varied = variant_of(seed, mark, variant).unwrap();
                assert!(varied != seed && varied < 1 << f64::MANTISSA_DIGITS);
                assert_eq!(original_of(varied), seed);
            }
        }
        assert_eq!(variant_of(STRIDE, 0, 0), None);
        assert_eq!(original_of(u64::MAX), u64::MAX);
    }
}
