-- A slot or a driver's supervisor renews its lease. Whoever beats also reaps those who did not.
-- The reply is a SlotOrders or an ApplicationNews, which ../board.py declares.

-- Returns the applications that were dropped.
local function drop_expired()
  local orphans = {}
  for name, slot in pairs(slots) do
    if slot.expires < now then drop_slot(name, 'its slot stopped answering') end
  end
  for app_id, app in pairs(apps) do
    if app.expires < now then
      drop_app(app_id)
      table.insert(orphans, app_id)
    end
  end
  return orphans
end

local function is_wanted(task) return sets[task.set] and not task.killed end

-- A task that has had its time slice gives way if, were its slot free, another pool would get that slot, or another
-- job in its own FAIR pool.
local function must_give_way(task)
  if state.fifo or now < task.since + request.time_slice then return false end
  for _, peer in pairs(slots) do
    if peer.mode == 'offered' and now < peer.offered + OFFER_SECONDS then return false end -- help is on its way
  end
  local own = sets[task.set]
  count_running(own, -1)
  local next_id = choose(request.slot) or task.set
  local other = sets[next_id]
  local is_rival = other.pool ~= own.pool or (pools[own.pool].mode == 'FAIR' and other.order ~= own.order)
  local gives_way = is_rival and set_before(next_id, task.set)
  count_running(own, 1)
  return gives_way
end

local function beat_slot()
  local slot = renew_slot()
  local orphans = drop_expired()

  local ended_apps = {}
  for _, app_id in ipairs(request.apps) do
    if not apps[app_id] then table.insert(ended_apps, app_id) end
  end

  local still_wanted = {}
  for _, task in ipairs(slot.suspended) do
    if is_wanted(task) then table.insert(still_wanted, task) else end_task(request.slot, task, 'killed', '') end
  end
  slot.suspended = still_wanted

  local kill = not (slot.task and is_wanted(slot.task))
  return {
    orphans = orphans, ended_apps = ended_apps, suspended = still_wanted,
    kill = kill, suspend = not kill and must_give_way(slot.task), die = slot.doomed,
  }
end

local function beat_application()
  local app = apps[request.app]
  if app then app.expires = now + request.lease end
  local orphans = drop_expired()
  return {orphans = orphans, alive = app ~= nil, offers = offer_work()}
end

local reply
if request.slot then reply = beat_slot() else reply = beat_application() end
save()
return cjson.encode(reply)
