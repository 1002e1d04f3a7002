# What help.awk and markdown.awk share.

function replace(text, old, new,    done, at) {
    while ((at = index(text, old)) > 0) {
        done = done substr(text, 1, at - 1) new
        text = substr(text, at + length(old))
    }
    return done text
}

# So that an example can be pasted from the page.
function literal(text) {
    text = replace(replace(text, "\\", "\\e"), "-", "\\-")
    text = replace(replace(text, "'", "\\(aq"), "`", "\\(ga")
    return replace(replace(text, "~", "\\(ti"), "^", "\\(ha")
}

# Text in which `code` becomes bold.
function prose(text,    count, parts, i, done) {
    count = split(text, parts, "`")
    for (i = 1; i <= count; i++)
        done = done (i % 2 ? literal(parts[i]) : "\\fB" literal(parts[i]) "\\fR")
    return done
}

function put(line) {
    print (line ~ /^[.]/ ? "\\&" : "") line
}

function trim(text) {
    sub(/^ +/, "", text)
    sub(/ +$/, "", text)
    return text
}
