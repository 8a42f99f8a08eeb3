# Turns the events of `go test -json` into a line a package, plus all that a failed or skipped test said.
foreach inputs as $event ({held: {}};
  ($event.Package // "") as $package
  | ($event.Test // "") as $test
  | .print = ""
  | if $event.Action == "build-output" then
      .print = $event.Output
    elif $event.Action == "output" then
      if $event.Output | test("^(=== |PASS\n|\\? )") then . else .held[$package][$test] += [$event.Output] end
    elif $event.Action | IN("pass", "fail", "skip") | not then
      .
    elif $test == "" then
      # What is still held belongs to the package, or to a test that a panic or a timeout cut off.
      .print = ([.held[$package][]?[]] | join("")) | del(.held[$package])
    else
      (if $event.Action == "pass" then . else .print = (.held[$package][$test] // [] | join("")) end)
      | del(.held[$package][$test])
    end;
  .print)
