//! Blocks keep their content while threads make, grow, swap and free them, until the region has run out.

use std::sync::Mutex;

#[global_allocator]
static HEAP: krustomize_heap::Heap = krustomize_heap::Heap;

#[derive(Clone, Copy)]
#[repr(align(128))]
struct Aligned(u8);

#[test]
fn no_two_blocks_overlap() {
    let blocks: Vec<Mutex<Vec<u8>>> = (0..2000).map(|_| Mutex::default()).collect();
    let work = |mut seed: u64| {
        let mut below = |limit: usize| {
            seed = seed.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
            (seed >> 33) as usize % limit
        };
        let (mut kept, mut aligned) = (Vec::new(), Vec::new());
        for round in 0..10_000 {
            let at = below(blocks.len());
            let (mut block, mark) = (blocks[at].lock().unwrap(), at as u8);
            assert!(*block == vec![mark; block.len()]);
            let bits = below(17);
            let content = vec![mark; below(2 << bits)];
            match below(3) {
                0 => *block = content,
                1 => block.extend_from_slice(&content),
                _ => {
                    block.truncate(content.len());
                    block.shrink_to_fit();
                }
            }
            if round % 1000 == 0 {
                kept.push(vec![7_u8; below(10 << 20)]);
                aligned.push(Aligned(7));
                assert!(aligned.as_ptr().is_aligned() && aligned.iter().all(|it| it.0 == 7));
            }
        }
        assert!(kept.iter().all(|block| *block == vec![7; block.len()]));
    };
    std::thread::scope(|scope| {
        for seed in 0..3 {
            scope.spawn(move || work(seed));
        }
    });
}
