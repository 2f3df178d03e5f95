mod fakes;
mod harmless;
mod lines;
mod properties;
mod scrubbed;
mod secrets;
