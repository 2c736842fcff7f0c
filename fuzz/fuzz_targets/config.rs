#![no_main]
gaitd_fuzz::fuzz!(Config);
