-- A slot or a driver's supervisor renews its lease. Whoever beats also reaps those who did not.

local reply = {orphans = {}, ended_apps = {}}

local slot = request.slot and renew_slot()
if request.app then
  reply.alive = apps[request.app] ~= nil
  if reply.alive then apps[request.app].expires = now + request.lease end
end

for name, other in pairs(slots) do
  if other.expires < now then drop_slot(name, 'its slot stopped answering') end
end
for app_id, app in pairs(apps) do
  if app.expires < now then
    drop_app(app_id)
    table.insert(reply.orphans, app_id)
  end
end

if slot then
  for _, app_id in ipairs(request.apps) do
    if not apps[app_id] then table.insert(reply.ended_apps, app_id) end
  end

  local function is_wanted(task) return sets[task.set] and not task.killed end
  local kept = {}
  for _, task in ipairs(slot.suspended) do
    if is_wanted(task) then table.insert(kept, task) else end_task(request.slot, task, 'killed', '') end
  end
  slot.suspended, reply.suspended = kept, kept

  reply.die = slot.doomed

  local task = slot.task
  reply.kill = not (task and is_wanted(task))
  if not reply.kill and not state.fifo and now >= task.since + request.time_slice then
    -- The task has had its slice. It gives way if, were this slot free, another pool would get it, or
    -- another job in its own FAIR pool.
    count_running(sets[task.set], -1)
    local next_set = choose(request.slot)
    local own, other = sets[task.set], sets[next_set or task.set]
    local is_rival = other.pool ~= own.pool or (pools[own.pool].mode == 'FAIR' and other.order ~= own.order)
    reply.suspend = is_rival and set_before(next_set, task.set)
    count_running(sets[task.set], 1)
    for _, peer in pairs(slots) do
      if peer.mode == 'offered' and now < peer.offered + 1 then reply.suspend = false end -- help is on its way
    end
  end
else
  reply.offers = offer_work()
end

save()
return cjson.encode(reply)
