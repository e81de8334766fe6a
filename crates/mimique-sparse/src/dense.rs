//! Dense matrices, for work that is done once and not in every frame.

use std::ops::{Index, IndexMut};

use faer::linalg::matmul::matmul;
use faer::linalg::solvers::Solve;
use faer::{Accum, MatMut, MatRef, Par, Side};

/// A matrix stored by rows. Operations panic if sizes don't agree.
#[derive(Clone, Debug, PartialEq)]
pub struct Dense {
    rows: usize,
    columns: usize,
    values: Vec<f64>,
}

impl Dense {
    /// All zeros.
    pub fn zeros(rows: usize, columns: usize) -> Self {
        Self { rows, columns, values: vec![0.0; rows * columns] }
    }

    /// Ones on the diagonal.
    pub fn identity(size: usize) -> Self {
        Self::from_fn(size, size, |row, column| f64::from(row == column))
    }

    /// `entry(row, column)` throughout.
    pub fn from_fn(
        rows: usize,
        columns: usize,
        mut entry: impl FnMut(usize, usize) -> f64,
    ) -> Self {
        let mut values = Vec::with_capacity(rows * columns);
        (0..rows).for_each(|row| values.extend((0..columns).map(|column| entry(row, column))));
        Self { rows, columns, values }
    }

    /// These rows, which are equally long.
    pub fn from_rows(rows: &[impl AsRef<[f64]>]) -> Self {
        let columns = rows.first().map_or(0, |row| row.as_ref().len());
        Self::from_fn(rows.len(), columns, |row, column| rows[row].as_ref()[column])
    }

    /// The number of rows.
    pub fn rows(&self) -> usize {
        self.rows
    }

    /// The number of columns.
    pub fn columns(&self) -> usize {
        self.columns
    }

    /// One row.
    #[inline]
    pub fn row(&self, row: usize) -> &[f64] {
        &self.values[row * self.columns..][..self.columns]
    }

    /// One row, to change.
    #[inline]
    pub fn row_mut(&mut self, row: usize) -> &mut [f64] {
        &mut self.values[row * self.columns..][..self.columns]
    }

    fn view(&self) -> MatRef<'_, f64> {
        MatRef::from_row_major_slice(&self.values, self.rows, self.columns)
    }

    fn add_product(&mut self, left: MatRef<f64>, right: MatRef<f64>) {
        let sum = MatMut::from_row_major_slice_mut(&mut self.values, self.rows, self.columns);
        matmul(sum, Accum::Add, left, right, 1.0, Par::Seq);
    }

    fn product(left: MatRef<f64>, right: MatRef<f64>) -> Self {
        let mut product = Self::zeros(left.nrows(), right.ncols());
        product.add_product(left, right);
        product
    }

    /// `selfᵀ`.
    pub fn transposed(&self) -> Self {
        Self::from_fn(self.columns, self.rows, |row, column| self[(column, row)])
    }

    /// `self − other`.
    pub fn minus(&self, other: &Self) -> Self {
        Self::from_fn(self.rows, self.columns, |i, j| self[(i, j)] - other[(i, j)])
    }

    /// `self · other`.
    pub fn times(&self, other: &Self) -> Self {
        Self::product(self.view(), other.view())
    }

    /// `self · otherᵀ`.
    pub fn times_transposed(&self, other: &Self) -> Self {
        Self::product(self.view(), other.view().transpose())
    }

    /// `selfᵀ · other`.
    pub fn transposed_times(&self, other: &Self) -> Self {
        Self::product(self.view().transpose(), other.view())
    }

    /// Adds `leftᵀ · right`.
    pub fn add_transposed_times(&mut self, left: &Self, right: &Self) {
        self.add_product(left.view().transpose(), right.view());
    }

    /// Adds `amount(row)` to each diagonal entry.
    pub fn add_to_diagonal(&mut self, amount: impl Fn(usize) -> f64) {
        (0..self.rows).for_each(|row| self[(row, row)] += amount(row));
    }

    /// `self · vector`.
    pub fn apply(&self, vector: &[f64]) -> Vec<f64> {
        (0..self.rows)
            .map(|row| self.row(row).iter().zip(vector).map(|(a, b)| a * b).sum())
            .collect()
    }

    /// `self⁻¹ · right`, if `self` is symmetric and positive definite.
    pub fn solve(&self, right: &Self) -> Option<Self> {
        if right.values.is_empty() {
            return Some(right.clone());
        }
        let solved = self.view().llt(Side::Lower).ok()?.solve(right.view());
        Some(Self::from_fn(right.rows, right.columns, |row, column| solved[(row, column)]))
    }

    /// The eigenvalues of a symmetric matrix in falling order, and a unit eigenvector for each as rows.
    ///
    /// They are all zero if it holds a number that isn't finite.
    pub fn eigen(&self) -> (Vec<f64>, Self) {
        let size = self.rows;
        let Ok(found) = self.view().self_adjoint_eigen(Side::Lower) else {
            return (vec![0.0; size], Self::identity(size));
        };
        let values = (0..size).rev().map(|at| found.S()[at]).collect();
        (values, Self::from_fn(size, size, |row, column| found.U()[(column, size - 1 - row)]))
    }

    /// Its rows times their `weights`, which are first made to total 1.
    fn weighted(&self, weights: &[f64]) -> Self {
        let total = weights.iter().sum::<f64>().max(f64::MIN_POSITIVE);
        Self::from_fn(self.rows, self.columns, |i, j| self[(i, j)] * weights[i] / total)
    }

    /// Its rows less their weighted mean, and that mean.
    pub fn centered(&self, weights: &[f64]) -> (Self, Vec<f64>) {
        let mean = self.weighted(weights).transposed().apply(&vec![1.0; self.rows]);
        (Self::from_fn(self.rows, self.columns, |i, j| self[(i, j)] - mean[j]), mean)
    }

    /// The weighted mean of the products of each two columns.
    pub fn moments(&self, weights: &[f64]) -> Self {
        self.weighted(weights).transposed_times(self)
    }

    /// The `X` for which `self · X` is nearest to `outputs` in the weighted mean square, with a
    /// positive penalty `ridge(row)` on the square of each of its rows.
    pub fn regress(&self, outputs: &Self, weights: &[f64], ridge: impl Fn(usize) -> f64) -> Self {
        let weighted = self.weighted(weights);
        let mut products = weighted.transposed_times(self);
        products.add_to_diagonal(ridge);
        let right = weighted.transposed_times(outputs);
        products.solve(&right).unwrap_or(Self::zeros(right.rows, right.columns))
    }
}

impl Index<(usize, usize)> for Dense {
    type Output = f64;

    #[inline]
    fn index(&self, (row, column): (usize, usize)) -> &f64 {
        &self.values[row * self.columns + column]
    }
}

impl IndexMut<(usize, usize)> for Dense {
    #[inline]
    fn index_mut(&mut self, (row, column): (usize, usize)) -> &mut f64 {
        &mut self.values[row * self.columns + column]
    }
}

#[cfg(test)]
mod tests {
    use super::Dense;

    #[test]
    fn known_answers() {
        let matrix = Dense::from_rows(&[[5.0, 2.0], [2.0, 2.0]]);
        let near = |a: &Dense, b: &Dense| a.minus(b).values.iter().all(|miss| miss.abs() < 1e-9);
        let inverse = Dense::from_rows(&[[2.0 / 6.0, -2.0 / 6.0], [-2.0 / 6.0, 5.0 / 6.0]]);
        assert!(near(&matrix.solve(&Dense::identity(2)).unwrap(), &inverse));
        assert_eq!(Dense::from_rows(&[[1.0, 2.0], [2.0, 1.0]]).solve(&matrix), None);
        let (values, vectors) = matrix.eigen();
        assert!((values[0] - 6.0).abs() < 1e-9 && (values[1] - 1.0).abs() < 1e-9);
        assert!((vectors[(0, 0)] / vectors[(0, 1)] - 2.0).abs() < 1e-9);

        let inputs = Dense::from_rows(&[[1.0, 0.0], [1.0, 1.0], [1.0, 2.0], [9.0, 9.0]]);
        let outputs = Dense::from_rows(&[[3.0], [5.0], [7.0], [0.0]]);
        let line = inputs.regress(&outputs, &[1.0, 1.0, 1.0, 0.0], |_| 1e-14);
        assert!(near(&line, &Dense::from_rows(&[[3.0], [2.0]])));
    }
}
