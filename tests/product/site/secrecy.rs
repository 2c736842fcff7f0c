//! What the database and the network get to see, and what they can do.

use base64::prelude::{BASE64_STANDARD, Engine};

use super::*;

fn hex(bytes: &[u8]) -> String {
    bytes.iter().map(|byte| format!("{byte:02x}")).collect()
}

#[needs(postgres)]
#[test]
fn a_dump_has_no_id_name_template_or_key() {
    let (postgres, [mut door]) = site();
    door.list(&[(ADA, ADA)]).succeeds();
    door.stop();
    door.entries += "name = 'Augusta King'\n";
    door.log_passages(1, ADA, Timestamp::now());
    let (store, site_key) = (door.store(), door.admin("site key").stdout);
    let ada = store.subject(ADA).unwrap();
    let template = store.walk(&ada, &ada.walks[0].uid).unwrap();
    drop(store);
    door.start();
    postgres.await_answer("SELECT count(walker) FROM gaitd_passages", 1);

    let keys =
        [site_key.rsplit(':').next().unwrap().trim().into(), fs::read_to_string(door.path("state/store.key")).unwrap()];
    let words = [ADA, "Augusta", &door.name, "gaitd.toml", "identified", "height_m", keys[0].trim(), keys[1].trim()];
    let raw =
        keys.iter().map(|key| BASE64_STANDARD.decode(key.trim()).unwrap()).chain([template.bytes()[100..132].into()]);
    let dump = postgres.dump();
    assert!(dump.len() > 4 * template.bytes().len() && dump.contains(&ada.uid.to_string()));
    for secret in words.iter().flat_map(|word| [word.to_string(), hex(word.as_bytes())]).chain(raw.map(|raw| hex(&raw)))
    {
        assert!(!dump.contains(&secret), "the dump has {secret}");
    }
    let stored = door.state().into_values().collect::<Vec<_>>().concat();
    assert!(!stored.windows(keys[0].len()).any(|window| window == keys[0].as_bytes()));
}

#[needs(postgres)]
#[test]
fn writing_to_the_database_without_the_key_lets_no_one_in_and_is_mended() {
    let (postgres, mut doors) = site::<2>();
    doors[0].list(&[(ADA, ADA), (BOB, BOB)]).succeeds();
    await_galleries(&doors, &["ada-example active 3", "bob-example active 3"]);
    postgres.sql("CREATE TABLE old_records AS TABLE gaitd_records");
    doors[0].admin("subject disable ada-example").succeeds();
    let expected = ["ada-example disabled 3", "bob-example active 3"];
    await_galleries(&doors, &expected);

    let announce = "UPDATE gaitd_records SET number = number + (SELECT latest FROM gaitd_site);
                    UPDATE gaitd_site SET latest = 2 * latest + 1; NOTIFY gaitd";
    let put_back = "UPDATE gaitd_records AS new SET sealed = old.sealed FROM old_records AS old WHERE old.uid";
    let tamperings = [
        format!("{put_back} = new.uid; {announce}"),
        format!("{put_back} <> new.uid; {announce}"),
        format!("INSERT INTO gaitd_records SELECT 'x' || uid, 1, false, sealed FROM old_records; {announce}"),
        "UPDATE gaitd_doors SET sealed = 'x';
         INSERT INTO gaitd_passages SELECT 'x', latest + 1, '', 0, 9e15, 0, 'x' FROM gaitd_site;
         UPDATE gaitd_site SET latest = latest + 1; NOTIFY gaitd"
            .into(),
        // These go unnoticed until a door joins.
        format!("{put_back} = new.uid"),
        "UPDATE gaitd_walks SET sealed = (SELECT sealed FROM gaitd_walks LIMIT 1)".into(),
    ];
    for (number, tampering) in tamperings.iter().enumerate() {
        postgres.sql(&format!("LOCK gaitd_site; {tampering}"));
        let mut newcomer = Door::new(&postgres, &format!("new-{number}"));
        newcomer.join(&doors[0], "").succeeds();
        newcomer.start();
        newcomer.await_gallery(&expected);
        doors.iter().for_each(|door| assert_eq!(door.gallery(), expected, "{tampering}"));
        postgres.await_answer("SELECT count(*) FROM gaitd_records", 2);
    }
    doors[1].await_site("the count", |site| site["bad_rows"].as_u64() > Some(0));
    assert!(doors[1].passages("").is_empty());
}

#[needs(postgres)]
#[test]
fn tls_is_verified_and_never_given_up_and_the_password_is_never_shown() {
    let mut postgres = Postgres::new();
    let mut door = Door::new(&postgres, "front");
    door.write("ca.pem", postgres.authority());
    let direct = format!("postgresql://gaitd@{}/gaitd", postgres.address);
    let by_another_name = format!("postgresql://gaitd@{}/gaitd", door.cable.address);
    let mut create = |url: &str, rest: &str| {
        door.site = format!("[site]\nurl = '{url}'\n{rest}\n");
        door.configure();
        let run = door.admin("site create -vv");
        assert!(!run.stderr.contains("battery"), "{}", run.stderr);
        run
    };
    let trusting = format!("password = '{PASSWORD}'\nca_file = 'ca.pem'");
    create(&direct, &trusting).exits(1).says(&["does not offer TLS"]);
    postgres.crash();
    postgres.folder.write("data/pg_hba.conf", "local all all trust\nhostssl gaitd gaitd 127.0.0.0/8 scram-sha-256\n");
    postgres.start(true);

    create(&direct, &format!("password = '{PASSWORD}'")).exits(1).says(&["pg_hba.conf"]);
    create(&format!("{direct}?sslmode=require"), "").exits(1).says(&["UnknownIssuer", "`ca_file`"]);
    create(&by_another_name, &trusting).exits(1).says(&["subject alternative name"]);
    create(&format!("{direct}?sslmode=disable"), &trusting).exits(2).says(&["needs TLS"]);
    create(&direct.replace('@', ":battery@"), "").exits(2).says(&["must not hold a password"]);
    create(&direct, &trusting.replace("correct", "wrong")).exits(1).says(&["password authentication failed"]);
    create(&direct, &trusting).succeeds();
    create(&postgres.socket_url(), "").exits(1).says(&["holds a site already"]);

    door.site = format!("[site]\nurl = '{direct}'\n{trusting}\n");
    door.start();
    door.settle();
    let secured = "SELECT bool_and(ssl) FROM pg_stat_ssl JOIN pg_stat_activity USING (pid) WHERE usename = 'gaitd'";
    assert_eq!(postgres.sql(secured), "t");
    assert!(!(door.status().to_string() + &door.stop().stderr).contains("battery"));
}
