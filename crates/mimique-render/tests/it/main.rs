//! Tests of `mimique-render` through its public interface.

mod clay;
mod cloud;
mod fur;
mod materials;
mod props;
mod scene;
mod skin;
