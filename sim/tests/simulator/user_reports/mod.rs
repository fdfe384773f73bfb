//! Programs that users of other simulators have reported trouble with.
//!
//! Two more are elsewhere. One file that compiles against std and Pinfall is `tests/look_alikes`.
//! A crate that also uses tokio and crossbeam is `.ci/neighbours`.

mod determinism;
mod files;
mod locks;
mod reports;
mod scheduling;
mod shrinking;
