//! Joins the shares of a data key that was split among key groups.

/// The secret behind `shares`. Each holds, for every byte of it, a point's `y` in GF(2⁸), and then their one `x`.
///
/// Shares that do not belong together give a key that opens nothing.
pub(crate) fn combine(shares: &[Vec<u8>]) -> Vec<u8> {
    let points: Vec<(&u8, &[u8])> = shares.iter().filter_map(|share| share.split_last()).collect();
    let mut secret = vec![0; points.first().map_or(0, |(_, ys)| ys.len())];
    for &(x, ys) in &points {
        // Lagrange's basis polynomial for this point, at zero.
        let others = points.iter().map(|&(&other, _)| other).filter(|other| other != x);
        let weight = others.map(|other| multiply(other, invert(other ^ x))).fold(1, multiply);
        for (byte, &y) in secret.iter_mut().zip(ys) {
            *byte ^= multiply(y, weight);
        }
    }
    secret
}

/// The product in AES's field. It does not branch on the operands, one of which is secret.
fn multiply(a: u8, b: u8) -> u8 {
    (0..8).rev().fold(0, |sum: u8, bit| (sum << 1) ^ ((sum >> 7) * 0x1b) ^ (((b >> bit) & 1) * a))
}

/// Any element to the power of 255 is one.
fn invert(a: u8) -> u8 {
    std::iter::repeat_n(a, 254).fold(1, multiply)
}
