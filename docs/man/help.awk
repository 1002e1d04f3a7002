# A --help text as roff: usage, prose, lists of options or commands, and examples.

function enter(new, title) {
    if (part == new)
        return
    if (part == "usage" || part == "example")
        print ".fi"
    if (heading == "" && !(title in seen))
        print ".SH " title
    else if (part != "" && new != "list")
        print ".PP"
    seen[title] = 1
    part = new
    if (part == "usage" || part == "example")
        print ".nf"
}

BEGIN { if (heading != "") print ".SH " heading }

/^$/ {
    is_new_paragraph = 1
    next
}

/^(Usage|Examples?):/ {
    enter(/^Usage/ ? "usage" : "example", /^Usage/ ? "SYNOPSIS" : "EXAMPLES")
    indent = match($0, /: +/) ? RSTART + RLENGTH : 3
    if (sub(/^[A-Za-z]+: +/, ""))
        put(literal($0))
    next
}

/^ / && (part == "usage" || part == "example") && !is_new_paragraph || /^ / && part == "example" {
    put(literal(substr($0, indent)))
    next
}

/^  [^ ]/ {
    enter("list", /^  -/ || "OPTIONS" in seen ? "OPTIONS" : "COMMANDS")
    line = substr($0, 3)
    gap = index(line, "  ")
    print ".TP"
    print "\\fB" literal(gap ? substr(line, 1, gap - 1) : line) "\\fR"
    if (gap)
        put(prose(trim(substr(line, gap))))
    next
}

/^ / {
    put(prose(trim($0)))
    next
}

/^[A-Z][a-z ]*:$/ && heading == "" {
    enter("list", "OPTIONS")
    print ".SS " substr($0, 1, length($0) - 1)
    next
}

{
    if (part == "prose" && is_new_paragraph)
        print ".PP"
    enter("prose", "DESCRIPTION")
    is_new_paragraph = 0
    put(prose($0))
}

END { if (part == "usage" || part == "example") print ".fi" }
