//! Tells values that people write from values that machines generate.

/// Digits that belong to a word rather than to a password.
const TECHNICAL_WORDS: &[&str] = &[
    "argon2", "auth0", "base32", "base64", "ec2", "ed25519", "hs256", "i18n", "int16", "int32",
    "int64", "int8", "k8s", "md5", "oauth1", "oauth2", "pbkdf2", "rs256", "sha1", "sha256",
    "sha512", "utf8", "uuid4", "uuidv4", "x509",
];

/// Stands for a secret without being one: `${TOKEN}`, `<your key>`, `%s`, `****`.
pub(super) fn is_placeholder(value: &str) -> bool {
    const TEMPLATES: &[&str] = &["${", "$(", "#{", "{{", "<%", "%("];
    const BRACKETS: &[(char, char)] = &[('{', '}'), ('<', '>'), ('[', ']'), ('%', '%'), (':', ':')];
    let is_bracketed = |&(open, close): &(char, char)| {
        let inside = value.strip_prefix(open).map(|rest| rest.trim_end_matches(close));
        inside.is_some_and(is_words)
    };
    let is_variable = |name: &str| is_words(name) || name.parse::<u8>().is_ok();
    value.chars().all(|c| "*xX.…•{}?_-".contains(c))
        || TEMPLATES.iter().any(|opening| value.starts_with(opening))
        || BRACKETS.iter().any(is_bracketed)
        || value.strip_prefix('$').is_some_and(is_variable)
}

/// Words joined as in prose, paths or identifiers: `request.accessToken`, `same-origin`.
pub(super) fn is_words(value: &str) -> bool {
    value.split([' ', '_', '-', '.', '/']).all(is_word)
}

fn is_word(word: &str) -> bool {
    if word.bytes().any(|b| b.is_ascii_digit()) {
        let lower = word.to_ascii_lowercase();
        let rest = TECHNICAL_WORDS.iter().fold(lower, |rest, known| rest.replace(known, ""));
        let is_tag = word.len() <= 3 && word.starts_with(char::is_alphabetic);
        return is_tag || rest.chars().all(char::is_alphabetic);
    }
    // Half of all random letters are capitals; camel case has one a word.
    let pairs = word.as_bytes().windows(2);
    let humps = pairs.filter(|p| p[0].is_ascii_lowercase() && p[1].is_ascii_uppercase()).count();
    let capitals = word.bytes().filter(u8::is_ascii_uppercase).count();
    let letters = word.chars().count();
    word.chars().all(char::is_alphabetic)
        && letters < 20 * (humps + 1)
        && (humps < 3 || capitals * 3 <= letters)
}

/// Three or more lower-case words, perhaps with a ticket number: a branch or a function.
pub(super) fn is_phrase(value: &str) -> bool {
    let is_part = |part: &str| match part.len() {
        0..=4 => part.bytes().all(|b| b.is_ascii_lowercase() || b.is_ascii_digit()),
        5..=16 => part.bytes().all(|b| b.is_ascii_lowercase()),
        _ => false,
    };
    let parts = || value.split(['_', '-']);
    parts().count() >= 3 && parts().all(is_part)
}

/// Long enough, unbroken, and not made of words.
pub(super) fn is_opaque(value: &str, min_len: usize) -> bool {
    value.len() >= min_len
        && value.is_ascii()
        && !value.contains(' ')
        && (value.contains(char::is_alphabetic)
            || value.bytes().filter(u8::is_ascii_digit).count() >= 10)
        && !is_words(value)
        && !is_placeholder(value)
}

/// Points at something else: a URL, a file, a digest or a version.
pub(super) fn is_reference(value: &str) -> bool {
    let is_path = ["/", "./", "../", "~/"].iter().any(|root| value.starts_with(root))
        && value.split(['/', '.', '-', '_', '~', ':']).filter(|part| is_word(part)).count() >= 3
        && !value.contains(['+', '='])
        && value.bytes().filter(u8::is_ascii_uppercase).count() * 5 < value.len();
    let mut numbers = value.trim_start_matches(['^', '~', '>', '<', '=', 'v']).split('.');
    let is_version = numbers.next().is_some_and(|major| major.parse::<u16>().is_ok())
        && numbers.next().is_some_and(|minor| minor == "x" || minor.parse::<u16>().is_ok());
    is_path
        || is_version
        || ["http://", "https://", "sha256:", "workspace:"].iter().any(|s| value.starts_with(s))
}
