-- Edits a copy of fixtures/editor through Neovim's own client. A failed assertion ends Neovim with status 1.

local function wait(what, test)
  assert(vim.wait(60000, test, 10), "waited in vain for " .. what .. ": " .. vim.inspect(vim.diagnostic.get()))
end

local function open(name)
  vim.cmd("silent! %bwipeout!")
  vim.cmd.edit(name)
  wait("the server in " .. name, function()
    return #vim.lsp.get_clients({ bufnr = 0, name = "rutter" }) == 1
  end)
end

local function text()
  return table.concat(vim.api.nvim_buf_get_lines(0, 0, -1, true), "\n")
end

local function go_to(word)
  vim.fn.cursor(1, 1)
  assert(vim.fn.search("\\V" .. word, "c") > 0, "there is no " .. word)
end

-- Replaces a word without saving, and leaves the cursor after the new one.
local function replace(old, new)
  go_to(old)
  local row, column = unpack(vim.api.nvim_win_get_cursor(0))
  local lines = vim.split(new, "\n")
  vim.api.nvim_buf_set_text(0, row - 1, column, row - 1, column + #old, lines)
  vim.api.nvim_win_set_cursor(0, { row + #lines - 1, (#lines == 1 and column or 0) + #lines[#lines] })
end

local function finding(rule)
  return vim.iter(vim.diagnostic.get(0)):find(function(each)
    return each.code == rule
  end)
end

local function await_finding(rule)
  wait(rule, function()
    return finding(rule) ~= nil
  end)
  return finding(rule)
end

local function ask(method)
  local params = vim.lsp.util.make_position_params(0, "utf-16")
  local client = vim.lsp.get_clients({ bufnr = 0 })[1]
  local response = assert(client:request_sync("textDocument/" .. method, params, 60000, vim.fn.bufnr()))
  return assert(response.result, vim.inspect({ params, response, text() }))
end

local function has(whole, ...)
  for _, part in ipairs({ ... }) do
    assert(whole:find(part, 1, true), part .. " is not in " .. whole)
  end
end

local function hover(word, ...)
  go_to(word)
  has(ask("hover").contents.value, ...)
end

local function completes(label)
  assert(vim.iter(ask("completion")):any(function(item)
    return item.label == label
  end), label .. " is not offered")
end

-- Runs Neovim's own command for definitions or references, and returns the places as text.
local function places(word, command)
  go_to(word)
  local found
  command({
    on_list = function(list)
      found = vim.iter(list.items):map(function(item)
        return vim.fn.fnamemodify(item.filename, ":.") .. ":" .. item.lnum
      end)
    end,
  })
  wait("the places of " .. word, function()
    return found ~= nil
  end)
  return found:join(" ")
end

local function references(options)
  vim.lsp.buf.references({ includeDeclaration = false }, options)
end

local function act(title)
  vim.lsp.buf.code_action({
    apply = true,
    filter = function(action)
      return action.title:find(title, 1, true) ~= nil
    end,
  })
end

vim.o.virtualedit = "onemore"
local config = "web/templates/config.yaml"

-- Findings on unsaved text, at the right bytes after wide characters and with CRLF, and their quick fixes.
open(config)
vim.bo.fileformat = "dos"
vim.cmd("silent write")
open(config)
replace("replicas: {{ .Values.replicas | quote }}", "{{/*😀é*/}}replicas: {{ .Values.replicas }}")
local unquoted = await_finding("wrong-type")
assert(unquoted.lnum == 5 and unquoted.col == #"  {{/*😀é*/}}replicas: {{ ", vim.inspect(unquoted))
act("quote")
wait("the quick fix", function()
  return text():find("{{ .Values.replicas | quote }}", 1, true) ~= nil
end)

-- The finding behind a switch follows, and its branch is dimmed.
wait("the explored finding", function()
  local explored = finding("wrong-type")
  return explored ~= nil and explored.lnum == 10
end)
assert(vim.iter(vim.diagnostic.get(0)):any(function(each)
  return each.lnum == 10 and each._tags ~= nil and each._tags.unnecessary
end), "nothing is dimmed")

for name, key in pairs({
  ["shop.yaml"] = "image",
  ["rutter.yaml"] = "replicas",
  ["cluster/release.yaml"] = "image",
  ["cluster/application.yaml"] = "image",
}) do
  open(name)
  replace(key, key .. "s")
  await_finding("unused-value")
  act("did you mean")
  wait("the quick fix in " .. name, function()
    return finding("unused-value") == nil and text():find(key .. ":", 1, true) ~= nil
  end)
end

-- A template.
open(config)
hover("replicas |", '"2"', "How many pods to run", "web/values.yaml:2")
has(places("port }}", vim.lsp.buf.definition), "web/values.yaml:10", "web/charts/db/values.yaml:2")
has(places("port }}", references), "web/charts/db/templates/config.yaml:6", config .. ":11")
has(places("web.name", vim.lsp.buf.definition), "web/templates/_helpers.tpl:2")
has(places("web.name", references), "web/charts/db/templates/config.yaml:4")
for typed, label in pairs({ ["{{ .Values.image."] = "tag", ['{{ include "'] = "web.name", ["{{ . | to"] = "toYaml" }) do
  open(config)
  replace("kind: ConfigMap", typed)
  completes(label)
end

-- Values, also inside a HelmRelease and an Application.
for name, indent in pairs({ ["shop.yaml"] = 2, ["cluster/release.yaml"] = 6, ["cluster/application.yaml"] = 10 }) do
  open(name)
  hover("tag:", "The tag of nginx", "Set by `" .. name)
  has(places("tag:", references), config .. ":8")
  replace("tag:", "pullPolicy: Never\n" .. (" "):rep(indent) .. "tag:")
  hover("pullPolicy", "When to pull")
  replace("pullPolicy: Never", "pu")
  completes("pullPolicy")
end

-- The output, for a values file and for a release.
for choice, tag in pairs({ ["canary-values.yaml"] = "nginx:canary", ["shop"] = "nginx:shop" }) do
  open(config)
  act(choice)
  wait("the output with " .. choice, function()
    return text():find(tag, 1, true) ~= nil
  end)
end

io.write("Every step has passed\n")
