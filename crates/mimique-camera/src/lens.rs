//! OpenCV's two lens models: Brown-Conrady's for a pinhole, and Kannala-Brandt's for a fisheye.

use glam::{DMat2, DVec2, DVec3};

/// How a lens bends rays.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Distortion {
    /// k1, k2, p1, p2, k3, k4, k5, k6, s1, s2, s3 and s4.
    Pinhole([f64; 12]),
    /// k1 to k4.
    Fisheye([f64; 4]),
}

/// What takes a direction in lens space to a pixel.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Lens {
    /// The focal lengths in pixels.
    pub focal: DVec2,
    /// The pixel on the axis.
    pub centre: DVec2,
    /// The camera matrix's entry in the first row and second column.
    pub skew: f64,
    /// How it bends rays.
    pub distortion: Distortion,
}

impl Lens {
    /// A lens with square pixels that bends nothing.
    pub fn ideal(focal: f64, centre: DVec2) -> Self {
        let distortion = Distortion::Pinhole([0.0; 12]);
        Self { focal: DVec2::splat(focal), centre, skew: 0.0, distortion }
    }

    /// The pixel that sees `point`, unless it is behind the lens or beyond where the model holds.
    pub fn project(&self, point: DVec3) -> Option<DVec2> {
        if point.z <= 0.0 {
            return None;
        }
        let flat = point.truncate() / point.z;
        let ideal = match self.distortion {
            Distortion::Pinhole(_) => flat,
            Distortion::Fisheye(_) => flat.normalize_or_zero() * flat.length().atan(),
        };
        let bent = self.bend(ideal);
        // Far from the axis a polynomial turns back, and would put the point in the image twice.
        let outward = (self.bend(ideal * 1.001) - bent).dot(ideal) >= 0.0 && bent.dot(ideal) >= 0.0;
        outward.then(|| self.centre + self.focal * bent + DVec2::X * self.skew * bent.y)
    }

    /// The unit direction that `pixel` sees, if the model reaches it.
    pub fn ray(&self, pixel: DVec2) -> Option<DVec3> {
        const STEP: f64 = 1e-7;
        let y = (pixel.y - self.centre.y) / self.focal.y;
        let bent = DVec2::new((pixel.x - self.centre.x - self.skew * y) / self.focal.x, y);
        let mut ideal = bent;
        for _ in 0..30 {
            let here = self.bend(ideal);
            if here.distance_squared(bent) < 1e-24 {
                let angle = ideal.length();
                let ray = match self.distortion {
                    Distortion::Pinhole(_) => ideal.extend(1.0).normalize(),
                    Distortion::Fisheye(_) => {
                        (ideal.normalize_or_zero() * angle.sin()).extend(angle.cos())
                    }
                };
                return self.project(ray).filter(|back| back.distance(pixel) < 0.01).map(|_| ray);
            }
            let [x, y] = DVec2::AXES.map(|axis| (self.bend(ideal + axis * STEP) - here) / STEP);
            let slope = DMat2::from_cols(x, y);
            if slope.determinant() <= 0.0 {
                return None;
            }
            ideal += slope.inverse() * (bent - here);
        }
        None
    }

    /// Bends a point whose distance from the axis is a tangent, or for a fisheye an angle.
    fn bend(&self, ideal: DVec2) -> DVec2 {
        let r2 = ideal.length_squared();
        match self.distortion {
            Distortion::Fisheye([k1, k2, k3, k4]) => {
                ideal * (1.0 + r2 * (k1 + r2 * (k2 + r2 * (k3 + r2 * k4))))
            }
            Distortion::Pinhole([k1, k2, p1, p2, k3, k4, k5, k6, s1, s2, s3, s4]) => {
                let DVec2 { x, y } = ideal;
                let radial = (1.0 + r2 * (k1 + r2 * (k2 + r2 * k3)))
                    / (1.0 + r2 * (k4 + r2 * (k5 + r2 * k6)));
                let decentred = DVec2::new(
                    2.0 * p1 * x * y + p2 * (r2 + 2.0 * x * x),
                    p1 * (r2 + 2.0 * y * y) + 2.0 * p2 * x * y,
                );
                ideal * radial + decentred + r2 * DVec2::new(s1 + r2 * s2, s3 + r2 * s4)
            }
        }
    }
}
