use crate::harness::Install;

#[test]
fn an_unknown_shell_is_told_which_are_known() {
    let message = Install::with_private_postgres().failure(&["completions", "tcsh"]);
    assert!(message.contains("bash") && message.contains("zsh"), "{message}");
}

mod with_programs {
    use std::fs;
    use std::process::Command;

    use super::*;
    use crate::harness::stderr;

    /// Each of these prints what its shell offers at the end of `$LINE`, one word to a line.
    const BASH: &str = r#"
        source _changegraph
        IFS=' ' read -ra COMP_WORDS <<< "$LINE"
        [[ $LINE != *' ' ]] || COMP_WORDS+=('')
        COMP_CWORD=$((${#COMP_WORDS[@]} - 1))
        [[ $(complete -p changegraph) =~ -F\ ([^ ]+) ]]
        "${BASH_REMATCH[1]}" changegraph "${COMP_WORDS[-1]}" "${COMP_WORDS[-2]}"
        printf '%s\n' "${COMPREPLY[@]}"
    "#;
    const FISH: &str = r#"source _changegraph; complete --do-complete "$LINE" | cut -f1"#;
    /// Zsh completes only at a terminal, so a hook in its line editor leaves the line in a file.
    const ZSH: &str = r#"
        print '
            fpath=($PWD $fpath); autoload compinit; compinit -u -D
            zle-line-init() {
                LBUFFER=$LINE; zle complete-word; print -r $BUFFER > line
                BUFFER=exit; zle accept-line
            }
            zle -N zle-line-init
        ' > .zshrc
        zmodload zsh/zpty
        zpty shell ZDOTDIR=. timeout --foreground -s KILL 120 zsh --no-globalrcs -i
        zpty -r shell > /dev/null
        print -r -- ${${(z)"$(< line)"}[-1]}
    "#;

    fn offers(shell: &str, driver: &str, line: &str) -> String {
        let install = Install::with_private_postgres();
        let script = install.run(&["completions", shell], b"").stdout;
        fs::write(install.path("_changegraph"), script).unwrap();
        let mut command = Command::new(shell);
        command.args(["-c", driver]).current_dir(install.path("")).env("HOME", install.path(""));
        let output = command.env("LINE", line).output().unwrap();
        assert_eq!(stderr(&output), "");
        String::from_utf8(output.stdout).unwrap().trim().to_owned()
    }

    #[test]
    #[ignore = "needs bash, zsh and fish"]
    fn real_shells_complete_commands_flags_and_values() {
        for (shell, driver) in [("bash", BASH), ("zsh", ZSH), ("fish", FISH)] {
            for (line, expected) in [
                ("changegraph det", "detect-changes"),
                // Not the hidden `watch-postgres`.
                ("changegraph w", "why"),
                ("changegraph detect-changes --scope st", "staged"),
                ("changegraph dead-letter list --ten", "--tenant"),
                ("changegraph why --js", "--json"),
            ] {
                let offered = offers(shell, driver, line);
                assert_eq!(offered.trim_end_matches('='), expected, "{shell}: {line}");
            }
        }
    }
}
