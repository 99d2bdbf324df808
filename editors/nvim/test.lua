-- Drives each feature through Neovim's own commands. `crates/cli/tests/cli/lsp/neovim.rs` runs it in a small repository.

vim.opt.runtimepath:prepend(vim.fs.dirname(arg[0]))
vim.opt.swapfile = false
vim.lsp.enable('krustomize')

---Waits until `get` gives a text that has `wanted`.
---@param wanted string
---@param get fun(): string
local function expect(wanted, get)
  local has = function()
    return get():find(wanted, 1, true) ~= nil
  end
  assert(vim.wait(60000, has, 20), ('expected %q in:\n%s'):format(wanted, get()))
end

---@param buffer integer
---@return string
local function text(buffer)
  return table.concat(vim.api.nvim_buf_get_lines(buffer, 0, -1, false), '\n')
end

---The text of all windows but the current one, floating ones too.
---@return string
local function other_windows()
  local others = vim.iter(vim.api.nvim_list_wins()):filter(function(window)
    return window ~= vim.api.nvim_get_current_win()
  end)
  return others:map(vim.api.nvim_win_get_buf):map(text):join('\n')
end

---@return string
local function own_text()
  return text(0)
end

---@return string
local function place()
  return ('%s:%d'):format(vim.fn.expand('%:.'), vim.fn.line('.'))
end

---Opens `path`, and puts the cursor on the first `word`.
---@param path string
---@param word string
local function go(path, word)
  vim.cmd('silent! only')
  vim.api.nvim_set_current_buf(vim.fn.bufadd(path))
  expect('krustomize', function()
    return (vim.lsp.get_clients({ bufnr = 0 })[1] or { name = '' }).name
  end)
  vim.fn.cursor(1, 1)
  assert(vim.fn.search('\\V' .. word, 'c') > 0, word)
end

---@param title string
local function act(title)
  vim.lsp.buf.code_action({
    apply = true,
    filter = function(action)
      return vim.startswith(action.title, title)
    end,
  })
end

---@param name string
---@param body fun()
local function step(name, body)
  body()
  io.stdout:write('ok ', name, '\n')
end

step('diagnostics, in UTF-16 and with CRLF', function()
  go('prod/scale.yaml', 'replicas')
  vim.bo.fileformat = 'dos'
  vim.api.nvim_buf_set_lines(0, 4, 6, true, { 'spec: {template: {metadata: {annotations: {a: 😀}}}, replica: 5}' })
  expect('replica: unknown field', function()
    local one = vim.diagnostic.get(0)[1]
    return one and vim.api.nvim_buf_get_text(0, one.lnum, one.col, one.end_lnum, one.end_col, {})[1] .. ': ' .. one.message
      or ''
  end)
end)

step('a quick fix', function()
  go('prod/scale.yaml', 'replica:')
  act('Change `replica` to `replicas`')
  expect('😀}}}, replicas: 5}', own_text)
  expect('0 left', function()
    return #vim.diagnostic.get() .. ' left'
  end)
  go('dev/kustomization.yaml', 'resources')
  vim.api.nvim_set_current_line('bases:')
  act('Replace the deprecated `bases`')
  expect('resources:', own_text)
end)

step('a hover', function()
  go('base/web.yaml', 'replicas')
  vim.lsp.buf.hover()
  expect('`prod`: **`5`**, set by `patch`', other_windows)
end)

step('hints', function()
  go('base/web.yaml', 'replicas')
  vim.lsp.inlay_hint.enable()
  expect('→ prod: 5', function()
    return vim.inspect(vim.lsp.inlay_hint.get({ bufnr = 0 }))
  end)
end)

step('definitions', function()
  for _, case in ipairs({
    { 'prod/kustomization.yaml', '../base', 'base/kustomization.yaml:1' },
    { 'prod/scale.yaml', 'web', 'base/web.yaml:1' },
    { 'dev/kustomization.yaml', 'Service', 'base/web.yaml:24' },
    { 'base/web.yaml', 'settings', 'base/kustomization.yaml:4' },
    { 'apps/site.yaml', 'domain', 'clusters/main/apps.yaml:11' },
    { 'clusters/main/apps.yaml', './apps', 'apps/kustomization.yaml:1' },
    { 'argo/tools.yaml', 'path', 'tools/kustomization.yaml:1' },
  }) do
    go(case[1], case[2])
    vim.lsp.buf.definition()
    expect(case[3], place)
  end
end)

step('references', function()
  go('base/web.yaml', 'Deployment')
  vim.lsp.buf.references()
  expect('prod/scale.yaml|1', own_text)
  vim.cmd.cclose()
end)

step('completion', function()
  for _, case in ipairs({
    { 'prod/kustomization.yaml', 'namePrefix', 'nameSu', 'nameSuffix' },
    { 'prod/kustomization.yaml', '../base', '- ../de', 'dev' },
    { 'prod/kustomization.yaml', 'shop/web', '- name: s', 'shop/web' },
    { 'dev/kustomization.yaml', 'Service', '    kind: D', 'Deployment' },
    { 'dev/kustomization.yaml', 'name: web', '    name: w', 'web' },
    { 'dev/kustomization.yaml', '/spec', '      path: /spec/p', 'ports' },
    { 'prod/scale.yaml', 'spec', 'sp', 'spec' },
  }) do
    go(case[1], case[2])
    local line = vim.api.nvim_get_current_line()
    vim.api.nvim_set_current_line(case[3])
    local params = vim.lsp.util.make_position_params(0, 'utf-16')
    params.position.character = #case[3]
    expect(('label = "%s"'):format(case[4]), function()
      return vim.inspect(vim.lsp.buf_request_sync(0, 'textDocument/completion', params, 60000))
    end)
    vim.api.nvim_set_current_line(line)
    -- Neovim holds an edit back for a moment, unless a request follows.
    vim.lsp.buf_request_sync(0, 'textDocument/hover', params, 60000)
  end
end)

step('an override', function()
  go('base/web.yaml', '1Gi')
  act('Override this in prod')
  expect('prod/web-memory.yaml:12', place)
  vim.api.nvim_set_current_line('            memory: 2Gi')
  go('prod/kustomization.yaml', 'web-memory.yaml')
end)

step('live documents', function()
  go('base/web.yaml', 'replicas')
  act('Show the output of prod')
  expect('memory: 2Gi', other_windows)
  vim.cmd('%s/--quiet/--loud/')
  expect('- --loud', other_windows)
  go('base/web.yaml', 'replicas')
  act('Show the changes to prod')
  expect('+        - --loud', other_windows)
  vim.cmd('%s/--loud/--louder/')
  expect('+        - --louder', other_windows)
end)
