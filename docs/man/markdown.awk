# The Markdown of docs/ as roff. A table becomes a list, which fits any terminal.

function page_of(target,    topic) {
    topic = target
    sub(/[.]md(#.*)?$/, "", topic)
    if (topic == target || topic == "architecture" || topic ~ /\//)
        return ""
    if (topic == "user-guide") return "smeter(1)"
    if (topic == "administration") return "smeter(8)"
    if (topic == "configuration") return "smeter.yaml(5)"
    return "smeter-" topic (topic == "records" ? "(5)" : topic == "doctor" ? "(8)" : "(7)")
}

function inline(text,    link, at, page, done, count, parts, i) {
    while (match(text, /\[[^][]+\]\([^() ]+\)/)) {
        link = substr(text, RSTART + 1, RLENGTH - 2)
        at = index(link, "](")
        done = done substr(text, 1, RSTART - 1) substr(link, 1, at - 1)
        text = substr(text, RSTART + RLENGTH)
        page = page_of(substr(link, at + 2))
        done = done (page == "" ? "" : " [" page "]")
    }
    count = split(prose(done text), parts, /[*][*]/)
    done = ""
    for (i = 1; i <= count; i++)
        done = done (i % 2 ? parts[i] : "\\fB" parts[i] "\\fR")
    return done
}

# Paragraphs are gathered, since code and links may span lines. A caption goes with its picture.
function flush() {
    if (text != "" && text !~ /^(!\[|[*][^*])/) {
        if (opening != ".PP" || !follows_heading)
            print opening
        put(inline(text))
        follows_heading = 0
    }
    text = ""
}

function end_code() {
    if (in_code)
        print ".fi\n.RE"
    in_code = 0
}

function code(line) {
    flush()
    if (!in_code)
        print (follows_heading ? "" : ".PP\n") ".RS 4\n.nf"
    else if (was_blank)
        print ""
    in_code = 1
    follows_heading = was_blank = 0
    put(literal(line))
}

function row(    count, cells, i, cell, lines) {
    count = split(replace($0, "\\|", "\001"), cells, "|")
    for (i = 2; i < count; i++)
        cells[i] = replace(trim(cells[i]), "\001", "|")
    if (!in_table) {
        for (i = 2; i < count; i++)
            headings[i] = cells[i]
        in_table = 1
        return
    }
    print ".TP"
    put(inline(cells[2] == "" ? "..." : cells[2]))
    for (i = 3; i < count; i++) {
        if (cells[i] == "")
            continue
        if (lines++)
            print ".br"
        put(inline((count > 4 ? headings[i] ": " : "") cells[i]))
    }
    follows_heading = 0
}

/^```/ {
    is_fenced = !is_fenced
    next
}
is_fenced { code($0); next }
/^$/ {
    flush()
    in_table = 0
    was_blank = 1
    next
}
/^    / && text == "" { code(substr($0, 5)); next }
{ end_code() }

/^#/ {
    title = replace(substr($0, index($0, " ") + 1), "`", "")
    if (/^# /)
        title = FILENAME ~ /user-guide/ ? "" : "DESCRIPTION"
    if (title != "")
        print (/^###/ ? ".SS " literal(title) : ".SH " literal(title ~ /[-.]/ ? title : toupper(title)))
    follows_heading = 1
    next
}
/^[|]---/ { next }
/^[|]/ { row(); next }
/^(-|[0-9]+[.]) / {
    flush()
    opening = ".IP " ($1 == "-" ? "\\(bu 2" : $1 " 3")
    text = substr($0, length($1) + 2)
    next
}
{
    if (text == "")
        opening = ".PP"
    text = (text == "" ? "" : text " ") trim($0)
}

END {
    flush()
    end_code()
}
