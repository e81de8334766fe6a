//! Tests of performances.

mod acting;
mod files;
mod lips;
mod rigs;
mod speech;
mod support;
