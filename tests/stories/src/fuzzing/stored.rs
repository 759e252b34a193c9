//! What Shadow stored or downloaded, after it was damaged.

use std::sync::Arc;

use flate2::{Compression, write::GzEncoder};
use proptest::test_runner::TestRunner;
use shadow::summary_table::SummaryTable;
use shadow_domain::{
    Item,
    change::Side,
    memory_store::MemoryStore,
    messages::STATE_BLOCK,
    state::ItemState,
    store::{self, Table},
};
use shadow_fake_github::BOT;
use shadow_snapshot::Snapshot;

use super::*;
use crate::rig::*;

const FILES: [(&str, &str); 2] = [(CART_PATH, CART), ("README.md", "# Shop\n")];

fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut packer = GzEncoder::new(Vec::new(), Compression::fast());
    std::io::copy(&mut &*bytes, &mut packer).unwrap();
    packer.finish().unwrap()
}

fn tar() -> Vec<u8> {
    let mut archive = tar::Builder::new(Vec::new());
    for (path, text) in FILES {
        let mut header = tar::Header::new_gnu();
        header.set_size(text.len() as u64);
        archive.append_data(&mut header, format!("commit/{path}"), text.as_bytes()).unwrap();
    }
    archive.into_inner().unwrap()
}

proptest! {
    #![proptest_config(seeded(256))]

    #[test]
    fn a_damaged_snapshot_is_refused_or_holds_only_true_texts(damage in damage(), keeps_length: bool) {
        let sound = Snapshot::of_files(&FILES, &[]).bytes();
        let (body, length) = sound.split_last_chunk().unwrap();
        let mut bytes = damaged(body, damage);
        let grown = (u64::from_le_bytes(*length) + bytes.len() as u64).saturating_sub(body.len() as u64);
        bytes.extend(if keeps_length { *length } else { grown.to_le_bytes() });
        if let Some(snapshot) = Snapshot::open(bytes.into()).ok().filter(Snapshot::is_intact) {
            for raw in snapshot.files(Side::New).iter().filter_map(|file| snapshot.raw(file)) {
                prop_assert!(FILES.iter().any(|(_, text)| text.as_bytes() == raw));
            }
        }
    }

    #[test]
    fn a_damaged_archive_is_refused_or_names_each_text_by_its_own_sha(damage in damage(), inside: bool) {
        let archive = if inside { gzip(&damaged(&tar(), damage)) } else { damaged(&gzip(&tar()), damage) };
        prop_assert!(Snapshot::of_archive(&archive).ok().is_none_or(|snapshot| snapshot.is_intact()));
    }
}

#[test]
fn a_damaged_state_block_is_forgotten_or_can_be_read() {
    let runtime = runtime();
    let world = runtime.block_on(World::new());
    let (repo, number) = (REPO.parse().unwrap(), world.repo.open_issue("visitor", "Title", ""));
    let (marker, key) = ("<!-- shadow:summary -->", ItemState::key(&repo, &Item::Number(number)));
    let id = world.repo.comment(number, BOT, marker);
    let github = runtime.block_on(world.ends().act.github.writer(&repo)).unwrap();
    let open = async || {
        SummaryTable::open(Arc::new(MemoryStore::default()), github.clone(), &repo, number, marker.into())
            .await
            .unwrap()
    };
    let state = store::encode(&ItemState { replies: 2, handled: vec![4, 8], ..ItemState::default() });
    runtime.block_on(async {
        open().await.put(&key, 0, state.clone(), None).await.unwrap();
        assert_eq!(open().await.get(&key).await.unwrap().unwrap().body, state);
    });
    let block = world.said(number)[0].split_once(STATE_BLOCK).unwrap().1.to_string();

    let property = |damage| {
        let block = String::from_utf8_lossy(&damaged(block.as_bytes(), damage)).into_owned();
        world.repo.edit_comment(id, &format!("{marker}{STATE_BLOCK}{block}"));
        let record = runtime.block_on(async { open().await.get(&key).await.unwrap() });
        prop_assert!(record.is_none_or(|record| store::decode::<ItemState>(&key, &record.body).is_ok()));
        Ok(())
    };
    TestRunner::new(proptest::test_runner::contextualize_config(seeded(32))).run(&damage(), property).unwrap();
}
