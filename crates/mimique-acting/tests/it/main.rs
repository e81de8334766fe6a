//! Tests of performances.

mod acting;
mod files;
mod lips;
mod retime;
mod rigs;
mod speech;
mod support;
