# An MCP server that starts in a millisecond. Its one tool returns the process's id.
while read -r line; do
  case $line in *'"id":'*) id=${line#*'"id":'}; id=${id%%[!0-9]*} ;; *) continue ;; esac
  case $line in
    *'"initialize"'*) result='{"protocolVersion":"2024-11-05","capabilities":{"tools":{}},"serverInfo":{"name":"tiny","version":"1"}}' ;;
    *'"tools/list"'*) result='{"tools":[{"name":"pid","inputSchema":{"type":"object"}}]}' ;;
    *) result='{"content":[{"type":"text","text":"'$$'"}]}' ;;
  esac
  printf '{"jsonrpc":"2.0","id":%s,"result":%s}\n' "$id" "$result"
done
