mod bumps;
mod installed;
