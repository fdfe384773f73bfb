//! The same programs, compiled against the originals and against Pinfall, with or without `sim`.
#![expect(clippy::duplicate_mod, reason = "that is the test")]

#[path = "."]
mod original {
    #[cfg(feature = "parking_lot")]
    use ::parking_lot;
    use std as platform;

    fn run(program: fn()) {
        program();
    }

    #[cfg(feature = "parking_lot")]
    mod parking_lot_programs;
    mod std_programs;
}

#[path = "."]
mod look_alike {
    use pinfall as platform;
    #[cfg(feature = "parking_lot")]
    use pinfall::parking_lot;

    fn run(program: fn()) {
        program();
        #[cfg(feature = "sim")]
        {
            let summary = pinfall::Search::new(program).seeds(0..300).run().unwrap();
            assert!(summary.reports().is_empty(), "{}", summary.reports()[0]);
        }
    }

    #[cfg(feature = "parking_lot")]
    mod parking_lot_programs;
    mod std_programs;
}
