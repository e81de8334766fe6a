//! Grows guide curves and roots them on skin.
