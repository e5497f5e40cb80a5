# Writes the manual page from what `tsi --help` and each `tsi COMMAND --help` print.
function escaped(text) {
    gsub(/\\/, "\\e", text)
    gsub(/-/, "\\-", text)
    gsub(/'/, "\\(aq", text)
    return "\\&" text
}

function describe(name,    help, line, section, at) {
    print ".SS tsi " name "\n.nf"
    help = program " " name " --help"
    while ((help | getline line) > 0) {
        if (line == "options:") {
            section = "options"
            print ".fi"
        } else if (section == "options" && match(line, /^  --[a-z-]+( [A-Z][A-Z=,.]*)? +/)) {
            at = RLENGTH
            print ".TP\n.B " escaped(substr(line, 3, at - 3)) "\n" escaped(substr(line, at + 1))
        } else {
            print escaped(line)
        }
    }
    if (close(help) != 0) exit 1
}

BEGIN {
    print ".TH TSI 1 \"\" \"tsi " version "\" \"User Commands\""
    print ".SH NAME\ntsi \\- run TorchScript, and batch programs that were written for one example"
    print ".SH SYNOPSIS\n.B tsi\n.I COMMAND\n[arguments]"
    print ".SH DESCRIPTION\nA MODEL is TorchScript source, or an archive from torch.jit.save or torch.export.save."
    overview = program " --help"
    while ((overview | getline line) > 0) {
        if (line !~ /^  /) {
            section = line
        } else if (section == "commands:") {
            split(line, words, " ")
            commands[++count] = words[1]
        } else if (section == "examples:") {
            examples = examples escaped(substr(line, 3)) "\n"
        }
    }
    if (close(overview) != 0 || count == 0) exit 1
    print ".SH COMMANDS"
    for (i = 1; i <= count; i++) describe(commands[i])
    print ".SH EXAMPLES\n.nf\n" examples ".fi"
    print ".SH EXIT STATUS\n.TP\n0\nDone.\n.TP\n1\nThe program, an example or a test failed."
    print ".TP\n2\nRefused before running."
    print ".SH FILES\n.TP\n.IB OUT .jsonl.job\nThe record that tsi batch keeps beside a .jsonl output."
    print "With it, \\-\\-resume refuses lines that came from another model, argument, option or example."
    print ".PP\nNo output or redirect may be an input of the job. A job with no result leaves an earlier output as it was."
    print "A line of examples may name only plain files. From standard input, they must also be under the working"
    print "directory, or a folder of \\-\\-allow\\-path."
    print ".SH ENVIRONMENT\n.TP\n.B TSI_CPU_KERNELS\nThe CPU kernels to use: avx512, avx2 or portable."
}
