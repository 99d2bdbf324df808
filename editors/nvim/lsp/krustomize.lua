-- Copy this file to ~/.config/nvim/lsp/, and call vim.lsp.enable('krustomize'). It needs Neovim 0.11.

---Fills the buffer of a live document: a target's output, or its diff.
---@param client vim.lsp.Client
---@param buffer integer
local function fill(client, buffer)
  local uri = vim.api.nvim_buf_get_name(buffer)
  ---@diagnostic disable-next-line: param-type-mismatch
  client:request('workspace/textDocumentContent', { uri = uri }, function(_, result)
    if result and vim.api.nvim_buf_is_loaded(buffer) then
      vim.bo[buffer].modifiable = true
      vim.api.nvim_buf_set_lines(buffer, 0, -1, false, vim.split(result.text:gsub('\n$', ''), '\n'))
      vim.bo[buffer].modifiable = false
    end
  end)
end

---@type vim.lsp.Config
return {
  cmd = { 'krustomize', 'lsp' },
  filetypes = { 'yaml' },
  root_markers = { '.git' },
  capabilities = { workspace = { textDocumentContent = vim.empty_dict() } },
  handlers = {
    ['workspace/textDocumentContent/refresh'] = function(_, params, context)
      fill(assert(vim.lsp.get_client_by_id(context.client_id)), vim.uri_to_bufnr(params.uri))
      return vim.NIL
    end,
    -- A live document opens beside the file, and the cursor stays where the typing is.
    ['window/showDocument'] = function(problem, params, context)
      if not vim.startswith(params.uri, 'krustomize:') then
        return vim.lsp.handlers['window/showDocument'](problem, params, context)
      end
      local client, buffer = assert(vim.lsp.get_client_by_id(context.client_id)), vim.uri_to_bufnr(params.uri)
      vim.bo[buffer].buftype = 'nofile'
      vim.bo[buffer].bufhidden = 'wipe'
      if vim.fn.bufwinid(buffer) == -1 then
        vim.api.nvim_open_win(buffer, false, { split = 'right' })
        vim.bo[buffer].filetype = vim.fn.fnamemodify(params.uri, ':e')
        vim.api.nvim_create_autocmd('BufWipeout', {
          buffer = buffer,
          callback = function()
            client:notify('textDocument/didClose', { textDocument = { uri = params.uri } })
          end,
        })
      end
      fill(client, buffer)
      return { success = true }
    end,
  },
}
