//! Tests of `mimique-fur` through its public interface. Those of its pictures are in `mimique-render`.
mod coat;
mod motion;
mod stage;
